"""Drops the inputs and options that a failure does not need."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from string import Template

from offloadkit.debug.minimal import minimal
from offloadkit.debug.reduce.reduction import Reduction
from offloadkit.debug.repro.reproducer import INPUTS, Replay

# Without these a tool falls back on a default, where it may fail alike. The report would then be
# about a target that nobody asked for.
_ESSENTIAL = re.compile(
    r"-cc1|-flavor|-m|-x|-o|-output|--output-file|-triple|-aux-triple|-target-cpu|--gpu-name"
    r"|-device|-S|-c|-emit-(obj|llvm|llvm-bc)|-shared|(-o|--target|-march|.*mcpu)=.*"
)
_WITH_AN_OPTION_AS_VALUE = ("-mllvm", "-Xclang", "-Xlinker", "-options", "-plugin-opt")


def drop_inputs(reduction: Reduction) -> None:
    replay, inputs = reduction.replay, reduction.inputs
    if len(inputs) < 2:
        return

    def suffices(names: list[str]) -> bool:
        gone = inputs.keys() - names
        programs = []
        for program in replay.programs:
            groups = (group for group in _groups(program.argv) if not _names_any(group, gone))
            programs.append(replace(program, argv=sum(groups, ())))
        kept = {name: inputs[name] for name in names}
        return reduction.offer(replace(replay, programs=programs), kept)

    minimal([*inputs], suffices, reduction.jobs)


def drop_options(reduction: Reduction) -> None:
    replay, inputs = reduction.replay, reduction.inputs
    groups = [_groups(program.argv) for program in replay.programs]
    optional = [
        (program, position)
        for program, members in enumerate(groups)
        for position, group in enumerate(members)
        if position
        and group[0].startswith(("-", "$", "/"))
        and not _ESSENTIAL.fullmatch(group[0])
        and not _names_any(group[-1:], inputs)
        and not (program and _takes_output_of(group, replay.programs[program - 1].argv))
    ]

    def suffices(kept: list[tuple[int, int]]) -> bool:
        gone = set(optional).difference(kept)
        argvs = (
            sum((group for at, group in enumerate(members) if (program, at) not in gone), ())
            for program, members in enumerate(groups)
        )
        programs = [replace(p, argv=argv) for p, argv in zip(replay.programs, argvs, strict=True)]
        return reduction.offer(_with_places_in_use(replace(replay, programs=programs)), inputs)

    minimal(optional, suffices, reduction.jobs)


def _groups(argv: Sequence[str]) -> list[tuple[str, ...]]:
    """Each option with what may be its value. An input that follows an option stands alone."""
    groups: list[tuple[str, ...]] = [(argv[0],)]
    for word in argv[1:]:
        option = groups[-1][0]
        is_open = len(groups[-1]) == 1 and option.startswith("-") and "=" not in option
        is_value = option in _WITH_AN_OPTION_AS_VALUE or not word.startswith(("-", f"{INPUTS}/"))
        if is_open and is_value:
            groups[-1] += (word,)
        else:
            groups.append((word,))
    return groups


def _names_any(group: Sequence[str], files: Collection[str]) -> bool:
    return any(word.rpartition("=")[2].replace("$$", "$") in files for word in group)


def _takes_output_of(group: Sequence[str], earlier: Sequence[str]) -> bool:
    return "-o" in earlier[:-1] and earlier[earlier.index("-o") + 1] in group


def _with_places_in_use(replay: Replay) -> Replay:
    words = [*(word for program in replay.programs for word in program.argv), *replay.env.values()]
    used = Template(" ".join(words)).get_identifiers()
    return replace(replay, places={name: replay.places[name] for name in used})

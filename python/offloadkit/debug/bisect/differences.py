"""How the programs that a build starts differ between two steps."""

import difflib
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence

from offloadkit import _core
from offloadkit.build.saved import SavedCell
from offloadkit.debug.bisect.search import Stages
from offloadkit.debug.repro.layout import places_of

# Stands for the stages that a failure kept from being known.
_UNKNOWN = "unknown"
_RESOURCES = re.compile(r"/lib/clang/\d+")


def stages_of(cells: Sequence[SavedCell], settings: _core.Settings) -> Stages:
    """Each command and its stages, without what differs from one run or toolchain to any other."""
    found = []
    temporary = re.compile(
        rf"{re.escape(tempfile.gettempdir())}/offloadkit-\d+/[^,]*?(\.\w+)?(?=,|$)"
    )
    for command in (command for cell in cells for command in cell.commands):
        stages = [("command", [*command.argv])]
        try:
            stages += _with_children(command.plan(settings).outline)
        except _core.EngineError:
            stages.append((_UNKNOWN, []))
        places = places_of(command) | {"CELL": str(command.output.parent)}
        for title, argv in stages:
            words = []
            for word in argv[1:]:
                for name, path in places.items():
                    word = word.replace(path, f"${name.removeprefix('REPLAY_')}")
                if not word.startswith(("-fsycl-unique-prefix=", "-cuid=")):
                    words.append(_RESOURCES.sub("/lib/clang/N", temporary.sub(r"*\1", word)))
            found.append((f"{command.output.name}: {title}", tuple(words)))
    return found


def _with_children(stages: Iterable[_core.Stage]) -> Iterator[tuple[str, list[str]]]:
    for stage in stages:
        yield f"{stage.kind} ({stage.tool})", stage.argv
        if children := stage.children():
            yield from _with_children(children)
            if not stage().ok:
                yield _UNKNOWN, []


def differences(good: Stages, bad: Stages) -> list[str]:
    """Lines that name each stage that differs, with "-" for what goes and "+" for what comes."""
    lines = []
    old_titles, new_titles = ([title for title, _ in stages] for stages in (good, bad))
    matcher = difflib.SequenceMatcher(None, old_titles, new_titles, autojunk=False)
    for tag, *ends in matcher.get_opcodes():
        before, after = good[ends[0] : ends[1]], bad[ends[2] : ends[3]]
        if any(title.endswith(f": {_UNKNOWN}") for title, _ in after):
            continue
        if tag != "equal":
            lines += [f"- {title}" for title, _ in before] + [f"+ {title}" for title, _ in after]
            continue
        for (title, old), (_, new) in zip(before, after, strict=True):
            if old != new:
                lines += [f"  {title}", *_changed_words(old, new)]
    return lines


def _changed_words(old: Sequence[str], new: Sequence[str]) -> list[str]:
    gone: list[str] = []
    come: list[str] = []
    for tag, *ends in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            gone += old[ends[0] : ends[1]]
            come += new[ends[2] : ends[3]]
    changes = [("-", gone), ("+", come)]
    return [f"    {sign} {' '.join(words)}" for sign, words in changes if words]

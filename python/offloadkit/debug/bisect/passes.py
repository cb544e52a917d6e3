"""Bisects optimisation passes with -opt-bisect-limit.

A build runs many pipelines of passes, and each counts from 1. So the search is first for the
pipeline, and then for the pass in it. Earlier pipelines run whole, and later ones not at all.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from offloadkit import _core
from offloadkit.build.saved import SavedCell
from offloadkit.debug import Failure, diagnose
from offloadkit.debug.bisect.search import Finding, Inconclusive, Judge, Outcome, search
from offloadkit.debug.bisect.subject import Subject
from offloadkit.debug.repro.pack import NotReproduced, pack
from offloadkit.debug.repro.script import run_replay
from offloadkit.errors import UsageError

_ALL = 2**31 - 2  # One more would turn the counting off.
_RAN = re.compile(r"BISECT: running pass \((\d+)\) ([^\n]*)")
_SIDES = {"device": "-Xarch_device", "host": "-Xarch_host"}

Limits: TypeAlias = Mapping[int, int]


@dataclass(frozen=True)
class Pipelines:
    """`attempt` takes the limits by position in `titles`. A pipeline without one runs whole."""

    titles: Sequence[str]
    attempt: Callable[[Limits], Outcome]


def bisect_passes(subject: Subject, signature: str | None, settings: _core.Settings) -> Finding:
    judge = Judge.of_bad_end("all passes", subject.attempt(), signature)
    verdict = "bad"
    for pipelines in _candidates(subject, settings):
        nothing = dict.fromkeys(range(len(pipelines.titles)), 0)
        name = f"no optional pass in {', '.join(pipelines.titles[:4])}"
        name += " and the rest" if len(pipelines.titles) > 4 else ""
        if (verdict := judge(name, pipelines.attempt(nothing))) == "good":
            return _search(pipelines, judge)
    how = "in the same way" if verdict == "bad" else "for another reason"
    raise Inconclusive(f"with every optional pass turned off it fails {how}, so none can be blamed")


def _search(pipelines: Pipelines, judge: Judge) -> Finding:
    titles = pipelines.titles

    def upto(position: int, limit: int) -> Outcome:
        later = dict.fromkeys(range(position + 1, len(titles)), 0)
        return pipelines.attempt({position: limit} | later)

    good, position = search(
        -1, len(titles) - 1, lambda at: judge(f"up to the end of {titles[at]}", upto(at, _ALL))
    )
    title, whole = titles[position], upto(position, _ALL)
    count = max((int(number) for number, _ in _RAN.findall(whole.output)), default=0)
    if judge(f"{title}, all {count} passes", whole) != "bad" or not count:
        raise Inconclusive(f"the failure does not follow -opt-bisect-limit in {title}")
    if good != position - 1:
        raise Inconclusive(f"it starts in one of {', '.join(titles[good + 1 : position + 1])}")
    good, bad = search(
        0, count, lambda limit: judge(f"{title}, {limit} passes", upto(position, limit))
    )
    judge.confirm(f"{title}, {bad} passes", after := upto(position, bad), "bad")
    judge.confirm(f"{title}, {good} passes", upto(position, good), "good")
    ran: dict[int, dict[str, None]] = {}
    # One command may run several pipelines, as for several images, with the same limit for each.
    for number, name in _RAN.findall(after.output):
        ran.setdefault(int(number), {})[name] = None

    def named(limit: int) -> str:
        return f"pass {limit} of {title}: {' or '.join(ran.get(limit, ['none']))}"

    change = [f"  {title}", f"    - {_option(good)}", f"    + {_option(bad)}"]
    return Finding(
        judge.failure, named(bad), named(good), [*map(named, range(good + 1, bad))], change
    )


def _candidates(subject: Subject, settings: _core.Settings) -> Iterator[Pipelines]:
    """A stage that fails is the first suspect, and by far the quickest to try."""
    if subject.is_test:
        yield _of_tests(subject)
        return
    cell, *others = subject.cells()
    if others:
        raise UsageError("passes are bisected in one cell; narrow --targets, --modes and --drivers")
    if cell.failure:
        try:
            if (stage := _of_failed_stage(cell, settings, subject.time_limit)).titles:
                yield stage
        except NotReproduced:
            pass  # The whole build may still show it.
    yield _of_build(cell, subject, settings)


def _of_failed_stage(cell: SavedCell, settings: _core.Settings, seconds: float | None) -> Pipelines:
    reproducer, inputs = pack(cell, [], settings, seconds)
    replay = reproducer.replay
    optimising = [program for program in replay.programs if program.tool in ("clang", "lld")]

    def attempt(limits: Limits) -> Outcome:
        programs = [*replay.programs]
        for position, limit in limits.items():
            program = optimising[position]
            # Partitions are compiled side by side, and would number their passes at random.
            words = [word for word in program.argv if "lto-partitions=" not in word]
            argv = (*words, "-mllvm", _option(limit))
            programs[replay.programs.index(program)] = replace(program, argv=argv)
        ending = run_replay(replace(replay, programs=programs), inputs)
        obstacle = str(ending) if ending.status and not ending.failure else ""
        failures = [_as(reproducer.failure, ending.failure)] if ending.failure else []
        return Outcome(failures, obstacle=obstacle, output=os.fsdecode(ending.output))

    return Pipelines([f"{program.kind} ({program.tool})" for program in optimising], attempt)


def _as(wanted: Failure, got: Failure) -> Failure:
    """Without partitions a crash in lld gains a backtrace, and with it another signature."""
    same_pass = wanted.pass_name and wanted.pass_name == got.pass_name
    return wanted if same_pass and wanted.kind == got.kind == "signal" else got


def _of_build(cell: SavedCell, subject: Subject, settings: _core.Settings) -> Pipelines:
    slots: list[tuple[int, str | None]] = []
    titles = []
    for position, command in enumerate(cell.commands):
        if "-c" in command.argv:
            source = command.argv[command.argv.index("-c") + 1]
            slots += [(position, flag) for flag in _SIDES.values()]
            titles += [f"{source} for the {side}" for side in _SIDES]
        elif command.output.suffix != ".a":
            slots.append((position, None))
            titles.append(f"the link of {command.output.name}")

    def attempt(limits: Limits) -> Outcome:
        flags: dict[int, list[str]] = {}
        for slot, limit in limits.items():
            position, side = slots[slot]
            words = [side, f"-mllvm={_option(limit)}"] if side else ["-mllvm", _option(limit)]
            flags.setdefault(position, ["-Qunused-arguments"]).extend(words)
        output = ""
        for position, command in enumerate(cell.commands):
            record = command.run(settings, *flags.get(position, []))
            output += record.stderr
            if not record.ok:
                return Outcome([diagnose(record)], output=output)
        return Outcome(subject.run_check(cell), output=output)

    return Pipelines(titles, attempt)


def _of_tests(subject: Subject) -> Pipelines:
    sides = [*_SIDES.values()]

    def attempt(limits: Limits) -> Outcome:
        flags = [word for at in limits for word in (sides[at], f"-mllvm={_option(limits[at])}")]
        return replace(subject, flags=(*subject.flags, *flags)).attempt()

    return Pipelines([f"the {side} code" for side in _SIDES], attempt)


def _option(limit: int) -> str:
    return f"-opt-bisect-limit={limit}"

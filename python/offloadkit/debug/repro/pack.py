"""Makes the reproducer of a cell that failed."""

import os
import platform
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path
from string import Template

from offloadkit import _core
from offloadkit.build.saved import SavedCell, SavedCommand
from offloadkit.debug import Failure, diagnose
from offloadkit.debug.minimal import minimal
from offloadkit.debug.repro.drafts import Drafts
from offloadkit.debug.repro.layout import TOOLCHAIN, Layout, places_of
from offloadkit.debug.repro.reproducer import Replay, Reproducer
from offloadkit.debug.repro.script import run_replay
from offloadkit.errors import UsageError
from offloadkit.toolchains.compiler import Compiler


class NotReproduced(Exception):
    """The stage does not fail in the same way once it is packed."""


def pack(
    cell: SavedCell,
    cells: Sequence[SavedCell],
    settings: _core.Settings,
    time_limit: float | None = None,
) -> tuple[Reproducer, dict[str, bytes]]:
    """A reproducer and its inputs, which have been seen to fail as the cell did."""
    if cell.failure and cell.failure.kind == "timeout" and not time_limit:
        raise UsageError(f"{cell.id} ran out of time; give the build's --time-limit here too")
    command, record = _failed_command(cell, settings)
    culprit, failure = record.culprit or record, diagnose(record)
    places = places_of(command)
    drafts = Drafts(command, places, culprit, settings)
    environment = os.environ | command.env
    replay, inputs = _first_that_fails(
        drafts, failure, environment, time_limit if culprit.timed_out else None
    )
    reproducer = Reproducer(
        replay,
        replace(cell.failure or failure, lines=failure.lines),
        cell.id,
        shlex.join(command.argv),
        {each.id: _verdict(each, failure) for each in cells},
        _versions(command, replay),
        _llvm_version(Path(places[TOOLCHAIN])),
    )
    return reproducer, inputs


def _failed_command(cell: SavedCell, settings: _core.Settings) -> tuple[SavedCommand, _core.Record]:
    """Runs the cell's commands again, which the cache makes cheap, for the files of the failure."""
    if not cell.failure:
        raise UsageError(f"{cell.id} did not fail: its status is {cell.status}")
    if cell.failure.stage in ("configure", "build", "check"):
        raise UsageError(
            f"no compiler failed in {cell.id}, so there is no stage to pack: {cell.failure.message}"
        )
    if not cell.commands:
        raise UsageError(f"{cell.id} ran no command: {cell.failure.message}")
    missing: set[str] = set()
    for command in cell.commands:
        if not command.cwd.is_dir():
            raise UsageError(f"the project is no longer in {command.cwd}; build it again")
        if missing.isdisjoint(command.argv):
            record = command.run(settings)
            if record.ok:
                continue
            if diagnose(record).signature == cell.failure.signature:
                return command, record
        missing.add(str(command.output))
    if not missing and cell.failure.kind in ("missing-image", "verifier"):
        raise UsageError(f"no stage of {cell.id} fails, so there is none to pack")
    raise UsageError(f"{cell.id} no longer fails as it did; build again")


def _first_that_fails(
    drafts: Iterable[Layout],
    failure: Failure,
    environment: Mapping[str, str],
    time_limit: float | None,
) -> tuple[Replay, dict[str, bytes]]:
    """A draft gets only those variables without which it does not fail in the same way."""

    def replay(layout: Layout, names: Sequence[str]) -> Replay:
        variables = {"PATH": os.defpath} | {name: environment[name] for name in names}
        return layout.replay(variables, time_limit)

    def fails(layout: Layout, names: Sequence[str]) -> bool:
        return run_replay(replay(layout, names), layout.inputs).has(failure)

    for layout in drafts:
        if (ending := run_replay(replay(layout, []), layout.inputs)).has(failure):
            return replay(layout, []), layout.inputs
        if fails(layout, [*environment]):
            return replay(layout, minimal([*environment], partial(fails, layout))), layout.inputs
    raise NotReproduced(
        f"away from the project, {failure.tool} {ending}; the failure may depend on the machine's "
        "memory, on timing, or on where the files are"
    )


def _verdict(cell: SavedCell, failure: Failure) -> str:
    if not cell.failure:
        return "unsupported" if cell.status == "unsupported" else "passes"
    if cell.failure.signature == failure.signature:
        return "fails in this way"
    return f"fails in another way: {cell.failure.kind} in {cell.failure.tool}"


def _versions(command: SavedCommand, replay: Replay) -> dict[str, str]:
    compiler = Path(command.argv[0])
    versions = {compiler.name: Compiler(compiler).version}
    for program in replay.programs:
        path = Template(program.argv[0]).substitute(replay.places)
        flavor = ["-flavor", "gnu"] if "-flavor" in program.argv else []
        answer = _core.ask_driver([path, *flavor, "--version"], "/", command.env)
        lines = [line.strip() for line in answer.stdout.splitlines()]
        # Copyright lines have digits too, but none with a dot between them.
        numbered = (line for line in lines if any(f".{digit}" in line for digit in range(10)))
        versions[program.tool] = next(numbered, "unknown")
    versions["system"] = (
        f"{platform.system()} {platform.machine()}, {' '.join(platform.libc_ver())}"
    )
    versions["offloadkit"] = next(
        (d.version for d in metadata.distributions(name="offloadkit")), ""
    )
    return {name: version for name, version in versions.items() if version}


def _llvm_version(toolchain: Path) -> int | None:
    folders = (path.name for path in toolchain.glob("lib/clang/*"))
    return max((int(name) for name in folders if name.isdigit()), default=None)

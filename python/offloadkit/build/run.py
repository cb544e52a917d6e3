"""Hands the commands of all cells to the engine as one graph."""

import time
from collections.abc import Sequence, Set
from pathlib import Path
from typing import Protocol

from offloadkit import _core
from offloadkit.build import folder
from offloadkit.build.graph import CellGraph, Step
from offloadkit.build.image_check import check_images
from offloadkit.build.result import BuildResult, Fault
from offloadkit.build.verdict import Judge
from offloadkit.config.project import ExpectedFailure


class Listener(Protocol):
    """Hears of the steps that are out of date."""

    def started(self, graph: CellGraph, step: Step) -> None: ...
    def finished(self, graph: CellGraph, step: Step, record: _core.Record) -> None: ...


def run_build(
    graphs: Sequence[CellGraph],
    expectations: Sequence[ExpectedFailure],
    build_folder: Path,
    settings: _core.Settings,
    listener: Listener,
    *,
    verify: bool = False,
) -> BuildResult:
    """Brings every cell up to date as far as it goes, and leaves what happened in its folder."""
    start = time.monotonic()
    folder.prepare(build_folder, graphs)
    steps = [(graph, step) for graph in graphs for step in graph.steps]
    out_of_date = set()

    def report(position: int, record: _core.Record | None) -> None:
        graph, step = steps[position]
        if record is None:
            listener.started(graph, step)
        else:
            out_of_date.add(step.output)
            listener.finished(graph, step, record)

    records = iter(_core.build(_commands(graphs), build_folder, settings, report))
    cells = [(graph, [next(records) for _ in graph.steps], ()) for graph in graphs]
    return conclude(cells, expectations, build_folder, settings, out_of_date, start, verify=verify)


def conclude(
    cells: Sequence[tuple[CellGraph, Sequence[_core.Record | None], Sequence[Fault]]],
    expectations: Sequence[ExpectedFailure],
    build_folder: Path,
    settings: _core.Settings,
    out_of_date: Set[str],
    start: float,
    *,
    verify: bool,
) -> BuildResult:
    """Checks and judges what was built since the monotonic time `start`, and saves the result."""
    links = (
        (graph, step)
        for graph, records, _ in cells
        for step, record in zip(graph.steps, records, strict=True)
        if step.action == "link" and record and record.ok
    )
    verifier = None
    if verify:
        from offloadkit.build.verification import Verifier

        verifier = Verifier(settings)
    judge = Judge(expectations, settings, check_images(links, build_folder), verifier)
    result = BuildResult([judge.verdict(*cell) for cell in cells], time.monotonic() - start)
    folder.record(build_folder, result, out_of_date)
    return result


def _commands(graphs: Sequence[CellGraph]) -> list[_core.Command]:
    commands: list[_core.Command] = []
    positions: dict[str, int] = {}
    for graph in graphs:
        cwd = str(graph.cwd)
        for step in graph.steps:
            positions[step.output] = len(commands)
            needs = [positions[file] for file in step.needs]
            commands.append(_core.Command(step.argv, cwd, graph.env, step.output, needs))
    return commands

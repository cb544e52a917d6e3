"""Hands the commands of all cells to the engine as one graph."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from offloadkit import _core
from offloadkit.build import folder
from offloadkit.build.graph import CellGraph, Step
from offloadkit.build.image_check import check_images
from offloadkit.build.result import BuildResult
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

    records = _core.build(_commands(graphs), build_folder, settings, report)
    links = (
        (graph, step)
        for (graph, step), record in zip(steps, records, strict=True)
        if step.action == "link" and record and record.ok
    )
    verifier = None
    if verify:
        from offloadkit.build.verification import Verifier

        verifier = Verifier(settings)
    judge = Judge(expectations, settings, check_images(links, build_folder), verifier)
    remaining = iter(records)
    cells = [judge.verdict(graph, [next(remaining) for _ in graph.steps]) for graph in graphs]
    result = BuildResult(cells, time.monotonic() - start)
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

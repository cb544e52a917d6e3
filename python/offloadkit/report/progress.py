"""Shows a build while it runs: a live bar on a terminal, a line for each step anywhere else."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from offloadkit._core import Record
from offloadkit.build import BuildResult, CellGraph, Step
from offloadkit.report.style import duration, is_terminal, paint, short_path
from offloadkit.report.warnings import Warnings

if TYPE_CHECKING:
    from offloadkit.report.live import LiveView


class Progress:
    """A listener of `run_build`. With `explain`, it says why each stage ran."""

    def __init__(self, *, explain: bool) -> None:
        self._explain = explain
        self._on_terminal = is_terminal()
        self._warnings = Warnings()
        self._live: LiveView | None = None

    def started(self, graph: CellGraph, step: Step) -> None:
        if self._on_terminal and not self._live:
            from offloadkit.report.live import LiveView

            self._live = LiveView()
        if self._live:
            self._live.add(step.output, _title(graph, step))

    def finished(self, graph: CellGraph, step: Step, record: Record) -> None:
        lines = []
        if self._live:
            self._live.remove(step.output, ok=record.ok)
        if not self._on_terminal or (self._explain and record.stages_run):
            time = duration(record.seconds) if record.stages_run else "reused"
            lines.append(f"{_title(graph, step)} ({time if record.ok else 'failed'})")
        if self._explain:
            lines += dict.fromkeys(_reasons(record))
        if warnings := self._unseen_warnings(graph, record):
            lines += [warnings] if lines else [paint(_title(graph, step), "bold"), warnings]
        self._print(lines)

    def ended(self, graph: CellGraph, step: Step, seconds: float) -> None:
        """For a run of a project's own tool, which has no record."""
        if self._live:
            self._live.remove(step.output, ok=True)
        elif step.action == "configure":
            self._print([f"{_title(graph, step)} ({duration(seconds)})"])

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def repeat_warnings(self, result: BuildResult) -> None:
        """Shows the warnings of the steps that were up to date."""
        for cell in result.cells:
            for step, record in cell.attempted:
                if warnings := self._unseen_warnings(cell.graph, record):
                    self._print([paint(_title(cell.graph, step), "bold"), warnings])

    def _unseen_warnings(self, graph: CellGraph, record: Record) -> str:
        output = record.stderr + record.stdout if record.ok else ""
        return output and self._warnings.unseen(output, str(graph.folder))

    def _print(self, lines: list[str]) -> None:
        if lines and self._live:
            self._live.print("\n".join(lines))
        elif lines:
            print("\n".join(lines), flush=True)


def _title(graph: CellGraph, step: Step) -> str:
    return f"{graph.cell.id}: {step.action} {short_path(step.subject)}"


def _reasons(record: Record) -> Iterator[str]:
    children = record.children
    if record.stages_run and record.reason and (record.kind != "command" or not children):
        yield f"  {record.kind} ({record.tool}): {record.reason}"
    for child in children:
        yield from _reasons(child)

"""The verdict on each cell, and on the build."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from offloadkit.build.graph import CellGraph, Step
from offloadkit.config.project import ExpectedFailure
from offloadkit.toolchains import MissingPart, Unsupported

if TYPE_CHECKING:
    from offloadkit._core import Record
    from offloadkit.debug import Failure

Status: TypeAlias = Literal["passed", "failed", "xfailed", "xpassed", "unsupported"]


@dataclass(frozen=True)
class CellResult:
    """`records` go with the graph's steps; one is None where a step that it needs failed.

    `failure` is the first that no xfail expects, or else the first; `failed_step` is its step.
    `reason` says why the cell is unsupported, or was expected to fail.
    """

    graph: CellGraph
    records: Sequence[Record | None]
    status: Status
    failure: Failure | None = None
    failed_step: Step | None = None
    reason: str | None = None

    @property
    def attempted(self) -> list[tuple[Step, Record]]:
        pairs = zip(self.graph.steps, self.records, strict=True)
        return [(step, record) for step, record in pairs if record]

    @property
    def outputs(self) -> list[str]:
        return [s.output for s, record in self.attempted if s.action != "compile" and record.ok]

    @property
    def stages_run(self) -> int:
        return sum(record.stages_run for record in self.records if record)

    @property
    def stages_reused(self) -> int:
        return sum(record.stages_reused for record in self.records if record)

    @property
    def saved_seconds(self) -> float:
        return sum(record.saved_seconds for record in self.records if record)


@dataclass(frozen=True)
class BuildResult:
    cells: Sequence[CellResult]
    seconds: float

    @property
    def stages_run(self) -> int:
        return sum(cell.stages_run for cell in self.cells)

    @property
    def stages_reused(self) -> int:
        return sum(cell.stages_reused for cell in self.cells)

    @property
    def saved_seconds(self) -> float:
        return sum(cell.saved_seconds for cell in self.cells)

    @property
    def as_expected(self) -> bool:
        return not any(cell.status in ("failed", "xpassed") for cell in self.cells)


def judge(
    graph: CellGraph, records: Sequence[Record | None], expectations: Sequence[ExpectedFailure]
) -> CellResult:
    if isinstance(graph.obstacle, Unsupported):
        return CellResult(graph, records, "unsupported", reason=str(graph.obstacle))
    if graph.obstacle:
        return CellResult(graph, records, "failed", _missing_part(graph.obstacle))
    expected = [xfail for xfail in expectations if xfail.condition.holds_for(graph.cell)]
    first_expected = None
    for step, record in zip(graph.steps, records, strict=True):
        if not record or record.ok:
            continue
        # Imported late: a build in which all goes well has no use for it.
        from offloadkit.debug import diagnose

        failure = diagnose(record)
        xfail = next((x for x in expected if x.covers(failure.kind, failure.signature)), None)
        if not xfail:
            return CellResult(graph, records, "failed", failure, step)
        first_expected = first_expected or CellResult(
            graph, records, "xfailed", failure, step, xfail.reason
        )
    if first_expected:
        return first_expected
    if expected:
        return CellResult(graph, records, "xpassed", reason=expected[0].reason)
    return CellResult(graph, records, "passed")


def _missing_part(obstacle: MissingPart) -> Failure:
    import hashlib

    from offloadkit.debug import Failure

    signature = hashlib.blake2b(os.fsencode(str(obstacle)), digest_size=6).hexdigest()
    return Failure("missing-tool", str(obstacle), signature)

"""The verdict on each cell, and on the build."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from offloadkit.build.graph import CellGraph, Step

if TYPE_CHECKING:
    from offloadkit._core import Record
    from offloadkit.debug import Failure

Status: TypeAlias = Literal["passed", "failed", "xfailed", "xpassed", "unsupported"]


class BadStage(NamedTuple):
    """A stage of `step` that wrote bad IR."""

    step: Step
    kind: str
    tool: str
    findings: tuple[str, ...]


class Fault(NamedTuple):
    """A failure that no record shows: that of a project's own tool, or of a check on it."""

    step: Step
    failure: Failure
    log: str


class Verification(NamedTuple):
    """What `--verify` saw of a cell: it stops at the first bad stage."""

    modules: int = 0
    not_checked: tuple[str, ...] = ()
    bad_stage: BadStage | None = None


@dataclass(frozen=True)
class CellResult:
    """`records` go with the graph's steps; one is None where a step that it needs failed.

    `failure` is the first that no xfail expects, or else the first; `failed_step` is its step.
    `reason` says why the cell is unsupported, or was expected to fail. `warnings` mean that a
    kernel cannot run.
    """

    graph: CellGraph
    records: Sequence[Record | None]
    status: Status
    failure: Failure | None = None
    failed_step: Step | None = None
    reason: str | None = None
    warnings: Sequence[Failure] = ()
    verification: Verification | None = None
    faults: Sequence[Fault] = ()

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

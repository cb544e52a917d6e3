"""Judges a cell by its records, its images, its IR and the failures that the config expects.

`offloadkit.debug` is imported late: a build in which all goes well has no use for it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from offloadkit._core import run
from offloadkit.build.graph import CellGraph, Step
from offloadkit.build.result import BadStage, CellResult, Fault
from offloadkit.config.project import ExpectedFailure
from offloadkit.toolchains import Unsupported

if TYPE_CHECKING:
    from offloadkit._core import Record, Settings
    from offloadkit.build.verification import Verifier
    from offloadkit.debug import Failure


@dataclass(frozen=True)
class Judge:
    """`missing_images` has the failure of each output that lacks one."""

    expectations: Sequence[ExpectedFailure]
    settings: Settings
    missing_images: Mapping[str, Failure]
    verifier: Verifier | None

    def verdict(
        self, graph: CellGraph, records: Sequence[Record | None], faults: Sequence[Fault] = ()
    ) -> CellResult:
        if isinstance(graph.obstacle, Unsupported):
            return CellResult(graph, records, "unsupported", reason=str(graph.obstacle))
        if graph.obstacle:
            from offloadkit.debug import Failure

            cause = str(graph.obstacle)
            return CellResult(graph, records, "failed", Failure.named("missing-tool", cause, cause))
        cell = CellResult(graph, records, "passed", faults=faults)
        verification = self.verifier.verify(graph, cell.attempted) if self.verifier else None
        cell = replace(cell, warnings=_warnings(cell), verification=verification)
        return self._investigated(self._against_expectations(cell))

    def _against_expectations(self, cell: CellResult) -> CellResult:
        expected = [x for x in self.expectations if x.condition.holds_for(cell.graph.cell)]
        first_expected = None
        for step, failure in self._failures(cell):
            failed = replace(cell, status="failed", failure=failure, failed_step=step)
            xfail = next((x for x in expected if x.covers(failure.kind, failure.signature)), None)
            if not xfail:
                return failed
            first_expected = first_expected or replace(
                failed, status="xfailed", reason=xfail.reason
            )
        if expected:
            return first_expected or replace(cell, status="xpassed", reason=expected[0].reason)
        return cell

    def _failures(self, cell: CellResult) -> Iterator[tuple[Step, Failure]]:
        # A command that is not its cell's explains whatever else goes wrong.
        yield from ((f.step, f.failure) for f in cell.faults if f.failure.stage == "check")
        for step, record in cell.attempted:
            if not record.ok:
                from offloadkit.debug import diagnose

                yield step, diagnose(record)
            elif step.output in self.missing_images:
                yield step, self.missing_images[step.output]
        yield from ((f.step, f.failure) for f in cell.faults if f.failure.stage != "check")
        # A cell that a tool fails keeps that failure, so that its xfail holds under --verify too.
        bad = cell.verification and cell.verification.bad_stage
        if bad and all(record.ok for _, record in cell.attempted):
            yield bad.step, _bad_ir(bad)

    def _investigated(self, cell: CellResult) -> CellResult:
        if not cell.failure or any(fault.failure is cell.failure for fault in cell.faults):
            return cell
        step, record = next(pair for pair in cell.attempted if pair[0] is cell.failed_step)
        if record.ok:
            return cell
        from offloadkit.debug.investigation import investigate

        if step.cwd and cell.failure.kind not in ("out-of-memory", "timeout", "source-error"):
            # A launcher's temporary files went with it, and the cache brings them back.
            again = run(step.argv, step.cwd, cell.graph.env, self.settings)
            record = record if again.ok else again
        return replace(
            cell, failure=investigate(cell.failure, record, cell.graph.env, self.settings)
        )


def _warnings(cell: CellResult) -> list[Failure]:
    noisy = [r for r in cell.records if r and r.ok and "warning: " in r.stderr + r.stdout]
    if not noisy:
        return []
    from offloadkit.debug import kernel_warnings

    return [*{w.signature: w for record in noisy for w in kernel_warnings(record)}.values()]


def _bad_ir(stage: BadStage) -> Failure:
    from offloadkit.debug import Failure

    return replace(
        Failure.named("verifier", stage.findings[0], stage.findings[0]),
        tool=stage.tool,
        stage=stage.kind,
        findings=stage.findings,
        next_step="Check the source for what lint names, or else report it to this tool's makers.",
    )

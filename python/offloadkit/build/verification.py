"""`build --verify`: lints the IR that each stage wrote, to find the first that wrote bad IR."""

import hashlib
from collections.abc import Iterable, Iterator

from offloadkit import _core
from offloadkit.build.graph import CellGraph, Step
from offloadkit.build.result import BadStage, Verification
from offloadkit.debug.lint import Linking, Report, ir_among, lint, summarize

# These write no device IR, and asking for their outputs would write the build's again.
_HOST_STAGES = ("host-compile", "host-link")


class Verifier:
    """Cells share most of their modules, and it lints each once."""

    def __init__(self, settings: _core.Settings) -> None:
        self._settings = settings
        self._reports: dict[tuple[str, ...], Report] = {}

    def verify(
        self, graph: CellGraph, attempted: Iterable[tuple[Step, _core.Record]]
    ) -> Verification:
        result = Verification()
        for step, record in attempted:
            culprit = record.culprit
            if step.action == "archive" or (
                culprit and (culprit.timed_out or culprit.out_of_memory)
            ):
                continue
            try:
                cwd = step.cwd or graph.cwd
                plan = _core.Plan(step.argv, cwd=cwd, env=graph.env, settings=self._settings)
            except _core.EngineError as error:
                result = _with_gaps(result, [f"{step.action} {step.subject}: {error}"])
                continue
            for stage in _finished_stages(plan):
                count, report = self._lint(stage)
                result = result._replace(modules=result.modules + count - len(report.not_checked))
                result = _with_gaps(
                    result, [f"{stage.kind}: {u.reason}" for u in report.not_checked]
                )
                if faults := [*report.findings, *(unread.reason for unread in report.errors)]:
                    bad = BadStage(step, stage.kind, stage.tool, summarize(faults))
                    return result._replace(bad_stage=bad)
        return result

    def _lint(self, stage: _core.Record) -> tuple[int, Report]:
        modules = ir_among(stage.outputs)
        linking: Linking = "libraries" if stage.kind == "post-link" else "none"
        key = (linking, *(hashlib.blake2b(module.read_bytes()).hexdigest() for module in modules))
        if key not in self._reports:
            self._reports[key] = lint(modules, linking)
        return len(modules), self._reports[key]


def _finished_stages(stages: Iterable[_core.Stage]) -> Iterator[_core.Record]:
    """The innermost stages in the driver's order, up to the first that fails."""
    for stage in stages:
        if children := stage.children():
            yield from _finished_stages(children)
        elif stage.kind not in _HOST_STAGES:
            record = stage()
            if not record.ok:
                return
            yield record


def _with_gaps(result: Verification, reasons: Iterable[str]) -> Verification:
    return result._replace(not_checked=tuple(dict.fromkeys([*result.not_checked, *reasons])))

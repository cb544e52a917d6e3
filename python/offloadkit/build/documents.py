"""Results, records and commands in the form that they have as JSON. See docs/json.md."""

from collections.abc import Sequence
from pathlib import Path

from offloadkit._core import Record
from offloadkit.build.graph import CellGraph, Step
from offloadkit.build.result import BuildResult, CellResult, Verification
from offloadkit.build.separation import conditions
from offloadkit.config import Cell
from offloadkit.config.project import FAILURE_LOG_FILE

SCHEMA = 1
_LOG_LIMIT = 32 * 1024


def build_document(result: BuildResult, *, in_full: bool = True) -> dict[str, object]:
    """The result that every build saves is not `in_full`: it omits what takes time to find."""
    cells = [_cell_document(cell) for cell in result.cells]
    if in_full:
        from offloadkit.build.image_documents import image_documents

        for fields, cell in zip(cells, result.cells, strict=True):
            fields["images"] = image_documents(cell.graph.folder, cell.outputs)
            fields["compiler"] = (
                cell.graph.cell.toolchain.version if cell.outputs or cell.failed_step else None
            )
    return {
        "schema": SCHEMA,
        **matrix_fields([cell.graph.cell for cell in result.cells]),
        "cells": cells,
        "signatures": [
            {
                "signature": signature,
                "cells": [
                    cell.graph.cell.id
                    for cell in result.cells
                    if cell.failure and cell.failure.signature == signature
                ],
                "condition": condition,
            }
            for signature, condition in conditions(result).items()
        ],
        "stages": {"run": result.stages_run, "reused": result.stages_reused},
        "seconds": round(result.seconds, 3),
        "saved_seconds": round(result.saved_seconds, 3),
    }


def matrix_fields(cells: Sequence[Cell]) -> dict[str, object]:
    """What lets a report tell that a shard is missing. `cells` are those that this run took up."""
    whole, taken = cells[0].whole, {cell.id for cell in cells}
    return {
        "project": whole.project,
        "matrix": [*whole.cells],
        "left_out": {name: axes for name, axes in whole.cells.items() if name not in taken},
    }


def bounded_log(log: str, limit: int = _LOG_LIMIT) -> str:
    """The start and the end of a long log: the first error, and how it all ended."""
    if (excess := len(log) - limit) <= 0:
        return log
    half = limit // 2
    return f"{log[:half]}\n[{excess:,} characters left out]\n{log[-half:]}"


def command_document(graph: CellGraph, step: Step) -> dict[str, object]:
    cwd = step.cwd or str(graph.cwd)
    return {"argv": step.argv, "cwd": cwd, "env": graph.env, "output": step.output}


def record_document(record: Record) -> dict[str, object]:
    return {
        "kind": record.kind,
        "tool": record.tool,
        "argv": record.argv,
        "exit_code": record.exit_code,
        "signal": record.signal,
        "timed_out": record.timed_out,
        "out_of_memory": record.out_of_memory,
        "stdout": record.stdout,
        "stderr": record.stderr,
        "reused": record.reused,
        "reason": record.reason,
        "started": record.started,
        "seconds": record.seconds,
        "saved_seconds": record.saved_seconds,
        "peak_memory": record.peak_memory,
        "children": [record_document(child) for child in record.children],
    }


def compile_commands(graph: CellGraph) -> list[dict[str, object]]:
    cwd = str(graph.cwd)
    return [
        {
            "directory": step.cwd or cwd,
            "file": step.subject,
            "arguments": step.argv,
            "output": step.output,
        }
        for step in graph.steps
        if step.action == "compile"
    ]


def _cell_document(result: CellResult) -> dict[str, object]:
    graph, failure = result.graph, result.failure
    return {
        "id": graph.cell.id,
        "axes": graph.cell.axes,
        "status": result.status,
        "reason": result.reason,
        "folder": str(graph.folder),
        "outputs": result.outputs,
        "commands": [command_document(graph, step) for step in graph.steps],
        "failure": failure and failure.to_json(),
        "warnings": [warning.to_json() for warning in result.warnings],
        "verification": result.verification and _verification_document(result.verification),
        "stages": {"run": result.stages_run, "reused": result.stages_reused},
        "seconds": round(result.saved_seconds + sum(map(_seconds_run, result.records)), 3),
        "failed_output": result.failed_step and result.failed_step.output,
        "log_text": failure and _log_text(graph.folder / FAILURE_LOG_FILE),
        "compiler": None,
        "images": None,
    }


def _seconds_run(record: Record | None) -> float:
    """Counts the innermost stages, since the time of a command includes waiting for a core."""
    if not record or not record.stages_run:
        return 0
    return sum(map(_seconds_run, record.children)) or record.seconds


def _log_text(file: Path) -> str | None:
    return bounded_log(file.read_text("utf-8", "replace")) if file.exists() else None


def _verification_document(verification: Verification) -> dict[str, object]:
    bad = verification.bad_stage
    return {
        "modules": verification.modules,
        "not_checked": verification.not_checked,
        "first_bad_stage": bad
        and {
            "stage": bad.kind,
            "tool": bad.tool,
            "output": bad.step.output,
            "findings": bad.findings,
        },
    }

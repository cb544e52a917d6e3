"""Results, records and commands in the form that they have as JSON. See docs/json.md."""

from offloadkit._core import Record
from offloadkit.build.graph import CellGraph, Step
from offloadkit.build.result import BuildResult, CellResult, Verification
from offloadkit.build.separation import conditions

SCHEMA = 1


def build_document(result: BuildResult) -> dict[str, object]:
    return {
        "schema": SCHEMA,
        "cells": [_cell_document(cell) for cell in result.cells],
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


def command_document(graph: CellGraph, step: Step) -> dict[str, object]:
    return {"argv": step.argv, "cwd": str(graph.cwd), "env": graph.env, "output": step.output}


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
        {"directory": cwd, "file": step.subject, "arguments": step.argv, "output": step.output}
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
    }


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

"""Results, records and commands in the form that they have as JSON. See docs/json.md."""

from offloadkit._core import Record
from offloadkit.build.graph import CellGraph, Step
from offloadkit.build.result import BuildResult, CellResult

SCHEMA = 1


def build_document(result: BuildResult) -> dict[str, object]:
    return {
        "schema": SCHEMA,
        "cells": [_cell_document(cell) for cell in result.cells],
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
        "stages": {"run": result.stages_run, "reused": result.stages_reused},
    }

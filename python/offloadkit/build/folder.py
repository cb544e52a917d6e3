"""What a build leaves in the build folder, beside the outputs."""

import json
import shlex
from collections.abc import Sequence, Set
from pathlib import Path

from offloadkit._core import Record
from offloadkit.build.documents import build_document, compile_commands, record_document
from offloadkit.build.graph import CellGraph, Step
from offloadkit.build.result import BuildResult, CellResult
from offloadkit.config.project import COMPILE_COMMANDS_FILE, FAILURE_LOG_FILE, RECORDS_FILE
from offloadkit.files import replace_file

RESULT_FILE = "offloadkit-result.json"


def prepare(build_folder: Path, graphs: Sequence[CellGraph]) -> None:
    """Editors can use the compile commands while the build runs, and after it is interrupted."""
    build_folder.mkdir(parents=True, exist_ok=True)
    for graph in graphs:
        if graph.steps:
            graph.folder.mkdir(exist_ok=True)
            # Editors index the project again whenever this file's time changes.
            path, text = graph.folder / COMPILE_COMMANDS_FILE, json.dumps(compile_commands(graph))
            if not path.exists() or path.read_bytes() != text.encode():
                replace_file(path, text)


def record(build_folder: Path, result: BuildResult, out_of_date: Set[str]) -> None:
    """`out_of_date` has the outputs of the steps that this build took up."""
    for cell in result.cells:
        _update_records(cell, out_of_date)
        _update_log(cell)
    replace_file(build_folder / RESULT_FILE, json.dumps(build_document(result, in_full=False)))


def _update_records(cell: CellResult, out_of_date: Set[str]) -> None:
    """Keeps a line for each step: its record from the last build that took it up."""
    if not any(step.output in out_of_date for step in cell.graph.steps):
        return
    path = cell.graph.folder / RECORDS_FILE
    old_lines = path.read_text(errors="replace").splitlines(keepends=True) if path.exists() else []
    # A line's opening tells its step, and spares parsing the rest.
    earlier = {line.partition(', "record": ')[0]: line for line in old_lines}
    lines = []
    for step, step_record in cell.attempted:
        opening = f'{{"output": {json.dumps(step.output)}'
        if step.output in out_of_date:
            lines.append(f'{opening}, "record": {json.dumps(record_document(step_record))}}}\n')
        elif opening in earlier:
            lines.append(earlier[opening])
    replace_file(path, "".join(lines))


def _update_log(cell: CellResult) -> None:
    path = cell.graph.folder / FAILURE_LOG_FILE
    entries = [_log_entry(cell.graph, *pair) for pair in cell.attempted if not pair[1].ok]
    entries += [fault.log for fault in cell.faults]
    if entries:
        replace_file(path, "\n".join(entries))
    else:
        path.unlink(missing_ok=True)


def _log_entry(graph: CellGraph, step: Step, command: Record) -> str:
    variables = [f"{name}={shlex.quote(value)}" for name, value in graph.env.items()]
    entry = (
        f"$ cd {shlex.quote(step.cwd or str(graph.cwd))}\n"
        f"$ {' '.join([*variables, shlex.join(step.argv)])}\n"
        f"{command.stdout}{command.stderr}"
    )
    if stage := command.culprit:
        end = f"signal {stage.signal}" if stage.signal else f"status {stage.exit_code}"
        entry += f"\nThe stage {stage.kind} ended with {end}:\n$ {shlex.join(stage.argv)}\n"
    return entry

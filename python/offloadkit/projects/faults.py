"""Names the failures of a project's build that are no compiler's."""

import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from offloadkit.build.graph import CellGraph, Step
from offloadkit.build.result import Fault
from offloadkit.debug import Failure
from offloadkit.debug.failure import diagnose_outcome
from offloadkit.projects.commands import Departure

_NINJA_FAILURE = re.compile(
    r"^FAILED: (?:\[code=\d+\] )?(.*?) ?\n.*\n((?:(?!\[\d+/\d+\] |FAILED: |ninja: ).*\n)*)",
    re.MULTILINE,
)
_MAKE_FAILURE = re.compile(r"^\w*make(?:\[\d+\])?: \*\*\* \[(?:.*: )?(.*)\] (.*)$", re.MULTILINE)


def of_tool(step: Step, status: int, output: str, named: Collection[str]) -> Fault | None:
    """What a failed CMake, Ninja or Make says beyond the commands whose outputs are `named`."""
    known = {Path(file).name for file in named}
    tool, subject, said = Path(step.argv[0]).name, "", output
    if failed := _NINJA_FAILURE.findall(output):
        failed = [(f, text) for f, text in failed if not any(name in f for name in known)]
    else:
        # Status 2 is that of a Make inside this one, which has reported for itself.
        endings = _MAKE_FAILURE.findall(output)
        inner = [f for f, end in endings if end != "Error 2"] or [f for f, _ in endings]
        failed = [(f, output) for f in inner if not known or Path(f).name not in known]
        # A recipe's target need not be its compiler's output.
        failed = failed if len(inner) > len(named) else []
    if failed:
        subject, said = failed[0]
        subject = subject.split(" ")[0]
    elif named:
        return None
    # One fault has one signature in every cell.
    root = str(Path(step.output).parent)
    said, subject = (text.replace(f"{root}/", "") for text in (said, subject))
    failure = diagnose_outcome(
        kind="command",
        tool=tool,
        cwd=step.cwd,
        output=said,
        exit_code=max(status, 0),
        signal=max(-status, 0),
    )
    if subject and failure.kind == "other":
        failure = Failure.named("other", f"the command that makes {subject} failed", tool=tool)
        failure = replace(failure, lines=tuple(_last_lines(said)))
    if failure.kind == "other":
        advice = "Read the log. No compiler of the cell is at fault."
        if step.action == "configure":
            advice += " CMake's options go in project.cmake(options=...), or in -D beside --cmake."
        failure = replace(failure, next_step=advice)
    log = f"$ cd {shlex.quote(step.cwd)}\n$ {shlex.join(step.argv)}\n{output}"
    return Fault(step, replace(failure, stage=step.action), log)


def of_departure(departure: Departure, graph: CellGraph) -> Fault:
    step, axis, flag = departure.step, departure.axis, departure.flag
    value = ",".join(map(str, graph.cell.targets)) if axis == "target" else graph.cell[axis]
    message = f"the project overrode the cell's {axis} with {shlex.quote(flag)}"
    return _of_check(
        step,
        replace(
            Failure.named("other", message, f"{axis} {flag}"),
            next_step=f"Map the cell's {axis} onto the project's own option in the config, or "
            f'pass unchecked=["{axis}"] there.',
        ),
        f"The cell's {axis} is {value}, but the project ran:\n$ {shlex.join(step.argv)}\n",
    )


def of_escape(step: Step, output: Path) -> Fault:
    message = "the project builds inside its source tree, where the cells overwrite each other"
    failure = replace(
        Failure.named("other", message, message),
        next_step="Pass private_copy=True to project.cmake in the config.",
    )
    return _of_check(step, failure, f"It wrote {output}\n")


def of_no_offloading(step: Step, cause: str, output: str) -> Fault:
    failure = replace(
        Failure.named("missing-image", f"no offload command was seen: {cause}", cause),
        next_step="Turn on the project's offloading, and give it cell.compiler, in the config.",
    )
    return _of_check(step, failure, f"$ {shlex.join(step.argv)}\n{output}")


def _of_check(step: Step, failure: Failure, log: str) -> Fault:
    return Fault(step, replace(failure, stage="check"), log)


def _last_lines(text: str) -> Sequence[str]:
    lines = [line for line in text.splitlines() if line.strip()]
    return [line[:200] for line in lines if not re.match(r"\w*make(\[\d+\])?: ", line)][-3:]

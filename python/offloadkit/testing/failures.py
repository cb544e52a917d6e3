"""Names the failure of a RUN line."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from offloadkit import _core
from offloadkit.debug import Failure, diagnose
from offloadkit.debug.failure import diagnose_outcome
from offloadkit.testing import shell

_CHECK_ERROR = re.compile(r"^(?:(.+?):\d+: |FileCheck )error: (.*)\n?(.*)", re.MULTILINE)
_DUMPED_INPUT = re.compile(r"^ *\d+: (.*)$", re.MULTILINE)


def named_failure(
    kind: str, tool: str | None, message: str, lines: Sequence[str] = (), at: str | None = None
) -> Failure:
    """A failure that the harness has understood itself."""
    words = os.fsencode("\n".join([kind, tool or "", message, *lines]))
    signature = hashlib.blake2b(words, digest_size=6).hexdigest()
    return Failure(kind, message, signature, tool, location=at, lines=tuple(lines))


def failure_of(results: Sequence[Any], records: Path, *, is_run_line: bool) -> Failure:
    """`results` are lit's for the commands that failed, and `records` the launchers' folder."""
    result = results[0]
    program, words = shell.program_of(result.command), shell.words_of(result.command)
    vague = "runtime" if is_run_line else "other"
    if program == "FileCheck" and (error := _CHECK_ERROR.search(result.stderr)):
        check = filter(None, [error[3].strip()])
        return named_failure(vague, program, error[2], list(check), error[1])
    if shell.compiles(result.command):
        for record in reversed(_core.read_records(records)):
            if not record.ok:
                return diagnose(record)
    if "not" in words[: next((n for n, w in enumerate(words) if w.endswith(program)), 0)]:
        return named_failure(vague, program, "Did not fail in the way that `not` expects")
    if shell.VIEWER in words and (refusal := re.match(r"error: ([\w-]+): (.*)", result.stderr)):
        return named_failure(refusal[1], "offloadkit", refusal[2])
    if result.stderr.endswith("command not found"):
        return named_failure("missing-tool", program, result.stderr)
    # What a program wrote into a pipe survives only in FileCheck's dump of its input.
    piped = [line for later in results[1:] for line in _DUMPED_INPUT.findall(later.stderr)]
    failure = diagnose_outcome(
        kind="command",
        tool=program,
        output="\n".join([result.stdout, result.stderr, *piped]),
        exit_code=max(result.exitCode, 0),
        signal=max(-result.exitCode, 0),
    )
    if failure.kind == "other" and not shell.compiles(result.command):
        return replace(failure, kind=vague, next_step="")
    return failure

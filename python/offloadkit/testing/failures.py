"""Names the failure of a RUN line."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from offloadkit import _core
from offloadkit.debug import Failure, diagnose
from offloadkit.debug.failure import diagnose_outcome
from offloadkit.debug.investigation import investigate
from offloadkit.testing import shell

_CHECK_ERROR = re.compile(r"^(?:(.+?):\d+: |FileCheck )error: (.*)\n?(.*)", re.MULTILINE)
_DUMPED_INPUT = re.compile(r"^ *\d+: (.*)$", re.MULTILINE)
# No IR explains these, and running them again may take long.
_SELF_EVIDENT = ("source-error", "missing-tool", "out-of-memory", "timeout")


def failure_of(results: Sequence[Any], env: Mapping[str, str], *, is_run_line: bool) -> Failure:
    """`results` are lit's for the commands that failed, and `env` is what they ran with."""
    result = results[0]
    program, words = shell.program_of(result.command), shell.words_of(result.command)
    vague = "runtime" if is_run_line else "other"
    if program == "FileCheck" and (error := _CHECK_ERROR.search(result.stderr)):
        check = [*filter(None, [error[3].strip()])]
        return Failure.named(vague, error[2], tool=program, lines=check, location=error[1])
    if shell.compiles(result.command):
        for record in reversed(_core.read_records(env["OFFLOADKIT_RECORDS"])):
            if not record.ok:
                return _investigated(record, env)
    if "not" in words[: next((n for n, w in enumerate(words) if w.endswith(program)), 0)]:
        return Failure.named(vague, "Did not fail in the way that `not` expects", tool=program)
    if shell.VIEWER in words and (refusal := re.match(r"error: ([\w-]+): (.*)", result.stderr)):
        return Failure.named(refusal[1], refusal[2], tool="offloadkit")
    if result.stderr.endswith("command not found"):
        return Failure.named("missing-tool", result.stderr, tool=program)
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


def _investigated(recorded: _core.Record, env: Mapping[str, str]) -> Failure:
    """The launcher's temporary files are gone, so the cache has to provide them again."""
    failure = diagnose(recorded)
    if failure.kind in _SELF_EVIDENT:
        return failure
    settings = _core.Settings.of(env)
    again = _core.run(recorded.argv, recorded.cwd, env, settings)
    if again.ok or (same := diagnose(again)).signature != failure.signature:
        return failure
    return investigate(same, again, env, settings)

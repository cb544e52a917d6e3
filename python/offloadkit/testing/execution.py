"""Runs a job's lines in lit's shell, and judges the outcome."""

import hashlib
import json
import shlex
import shutil
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lit import TestRunner

from offloadkit import sharing
from offloadkit.build.launched import TEST_RECORDS
from offloadkit.debug import Failure
from offloadkit.testing import shell
from offloadkit.testing.devices import turn_on
from offloadkit.testing.failures import failure_of
from offloadkit.testing.job import Job, Line, Verdict

LOG_FILE = "test.log"
_BUILT_FILE = "built.json"
_OUTPUT_LIMIT = 64 * 1024


def run_job(job: Job, cpu_places: int, hints: dict[str, str]) -> Verdict:
    """At most `cpu_places` programs run on the CPU at once. `hints` are variables for launchers."""
    if verdict := job.verdict or (job.phase == "run-only" and _verdict_of_build(job)):
        return verdict
    start = time.monotonic()
    for attempts in range(1, max(job.retries, 0) + 2):
        if job.phase != "run-only":
            # A program left by an earlier run would pass for one that this run failed to make.
            shutil.rmtree(job.folder, ignore_errors=True)
        job.folder.mkdir(parents=True, exist_ok=True)
        verdict = replace(_attempt(job, cpu_places, hints), attempts=attempts)
        if not verdict.failure:
            break
    assert verdict
    verdict = replace(_judge(job, verdict), seconds=time.monotonic() - start)
    (job.folder / LOG_FILE).write_text(verdict.log, encoding="utf-8", errors="replace")
    if job.phase != "run-only":
        built = {"source": _digest(job), "status": verdict.status, "reason": verdict.reason}
        (job.folder / _BUILT_FILE).write_text(json.dumps(built), encoding="utf-8")
    return verdict


def _attempt(job: Job, cpu_places: int, hints: dict[str, str]) -> Verdict:
    records = job.folder / TEST_RECORDS
    env = {**job.env, **hints, **sharing.variables_for_tests(), "OFFLOADKIT_RECORDS": str(records)}
    environment = TestRunner.ShellEnvironment(str(job.folder), env)
    log, compiled = "", False
    for line in job.lines:
        log += f"# RUN: at line {line.number}\n{shell.readable(line.text)}\n"
        try:
            tree = shell.parse(line.text, pipefail=job.pipefail)
        except ValueError as error:
            return Verdict(
                "failed", failure=Failure.named("other", str(error), tool="lit"), log=log
            )
        compiles = any(map(shell.compiles, shell.commands(tree)))
        compiled |= compiles
        shutil.rmtree(records, ignore_errors=True)
        results: list[Any] = []
        with turn_on(line.devices, cpu_places):
            # A compile waits for a core, so the engine times its stages instead.
            limit = 0 if compiles and not line.devices else job.timeout
            status, timed_out = TestRunner.executeShCmd(tree, environment, results, limit)
        # lit's `cat` and `diff` leave their own value in it.
        environment.env["PYTHONPATH"] = env.get("PYTHONPATH", "")
        log += "".join(map(_log_entry, results))
        if status or timed_out:
            return replace(_failed(job, line, results, env, timed_out=bool(timed_out)), log=log)
    if not job.no_device and job.lines:
        return Verdict("passed", log=log)
    if compiled:
        return Verdict("built", job.no_device, log=log)
    if not job.no_device:
        return Verdict("unsupported", "it has no line to run", log=log)
    return Verdict("unsupported", f"it compiles nothing, and {job.no_device}", log=log)


def _failed(
    job: Job, line: Line, results: Sequence[Any], env: dict[str, str], *, timed_out: bool
) -> Verdict:
    failed = [result for result in results if result.exitCode] or results
    if timed_out:
        program = shell.program_of(failed[0].command)
        failure = Failure.named("timeout", "Ran past its time limit", tool=program)
    else:
        failure = failure_of(failed, env, is_run_line=line.is_run_line)
    failure = replace(failure, location=failure.location or f"{job.source}:{line.number}")
    return Verdict("failed", failure=failure, command=shell.readable(line.text))


def _log_entry(result: Any) -> str:
    entry = f"# executed command: {shlex.join(shell.words_of(result.command))}\n"
    outputs = [
        (f"redirected output from {name!r}", data.decode(errors="replace"))
        for name, _, data in result.outputFiles
    ]
    for title, text in (*outputs, ("stdout", result.stdout), ("stderr", result.stderr)):
        entry += TestRunner.formatOutput(title, text, limit=_OUTPUT_LIMIT)
    return entry + (f"# error: exit status {result.exitCode}\n" if result.exitCode else "")


def _judge(job: Job, verdict: Verdict) -> Verdict:
    if failure := verdict.failure:
        expected = (*job.xfails, *job.tolerated)
        if xfail := next((x for x in expected if x.covers(failure.kind, failure.signature)), None):
            return replace(verdict, status="xfailed", reason=xfail.reason)
        if job.xfails:
            wanted = " ".join(filter(None, [job.xfails[0].kind, job.xfails[0].signature]))
            return replace(verdict, reason=f"the expected failure is {wanted}")
        return verdict
    # A program that was never started has not had its chance to fail.
    due = [xfail for xfail in job.xfails if verdict.status == "passed" or xfail.kind != "runtime"]
    if due and verdict.status != "unsupported":
        return replace(verdict, status="xpassed", reason=due[0].reason)
    return verdict


def _verdict_of_build(job: Job) -> Verdict | None:
    """What --run-only has to report without running anything, if the build left it no program."""
    try:
        built = json.loads((job.folder / _BUILT_FILE).read_bytes())
    except (OSError, ValueError):
        problem = "was not built in this build folder"
    else:
        if built["source"] != _digest(job):
            problem = "has changed since it was built"
        elif built["status"] == "failed":
            problem = "failed to build"
        else:
            return Verdict("xfailed", built["reason"]) if built["status"] == "xfailed" else None
    message = f"The test {problem}; run it with --build-only first"
    return Verdict("failed", failure=Failure.named("other", message, tool="offloadkit"))


def _digest(job: Job) -> str:
    return hashlib.blake2b(job.source.read_bytes(), digest_size=16).hexdigest()

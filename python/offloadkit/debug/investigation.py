"""Finds out what a failed stage did not say. None of it changes the failure's signature."""

import itertools
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from offloadkit import _core
from offloadkit.debug import reader
from offloadkit.debug.failure import Failure, diagnose
from offloadkit.debug.lint import ir_among, lint, summarize

# With no limit, LLVM skips nothing and names each pass as it starts. Unlike -debug-pass and
# -print-before, this survives in Intel's release builds.
_TRACE = ("-mllvm", "-opt-bisect-limit=-1")
# lld's partitions would run side by side, and mix their lines.
_TRACE_ARGUMENTS = {"clang": _TRACE, "lld": (*_TRACE, "--lto-partitions=1")}
_TRACE_LINE = re.compile(r"^BISECT: running pass \(\d+\) (.*?) on (.*)\n", re.MULTILINE)
_TRACED_FUNCTION = re.compile(r"function \((.+)\)|(?:.* in function )?([\w$.]+)")
_NAMELESS_FUNCTION = re.compile(r"""Running pass .* on function ['"]@?['"]""")
_CRASHES = ("assertion", "signal", "fatal-error", "verifier")
_NOTE = re.compile(r"^(.+?:\d+:\d+): note: (?:in instantiation|called by|while )", re.MULTILINE)
_LIBRARY_HEADER = re.compile(r"^/usr/(include|lib)/|/include/(sycl|c\+\+)/|/lib/clang/")


def investigate(
    failure: Failure, record: _core.Record, env: Mapping[str, str], settings: _core.Settings
) -> Failure:
    """Adds the pass, the function, the source line and lint's findings to `diagnose(record)`."""
    if failure.kind in ("out-of-memory", "timeout"):
        return failure
    if cause := _misread_path(failure, record):
        return replace(failure, next_step=cause)
    stage = record.culprit or record
    if _hides_something(failure, stage):
        failure = _trace(failure, stage, env, settings)
    modules = ir_among(stage.inputs)
    return replace(
        failure,
        location=_users_line(failure, stage) or failure.location or _source_line(failure, modules),
        findings=summarize(lint(modules, linking="none").findings),
    )


def _misread_path(failure: Failure, record: _core.Record) -> str | None:
    """Explains a file that a tool calls absent because it took its name for something else."""
    if "No such file or directory" not in failure.message:
        return None
    for before, word in itertools.pairwise(record.argv):
        if before == "-o" and "%" in word.rpartition("/")[0]:
            return (
                "LLVM's tools replace each % in an output's path: use a build folder without one."
            )
        if not word.startswith("-") and "," in (name := Path(word).name):
            return f"The driver lists files with commas between them: rename {name}."
    return None


def _hides_something(failure: Failure, stage: _core.Record) -> bool:
    if failure.kind not in _CRASHES or failure.symbol or stage.tool not in _TRACE_ARGUMENTS:
        return False
    # On a fatal error, clang -cc1 exits without a stack dump.
    silent = failure.kind == "fatal-error" and not failure.pass_name
    # When two of lld's partitions crash together, one cuts into the other's stack dump.
    return silent or stage.tool == "lld" or bool(_NAMELESS_FUNCTION.search(stage.stderr))


def _trace(
    failure: Failure, stage: _core.Record, env: Mapping[str, str], settings: _core.Settings
) -> Failure:
    """Runs the stage again, and believes its trace only if it ends in the same failure."""
    argv = [*stage.argv, *_TRACE_ARGUMENTS[stage.tool]]
    with tempfile.TemporaryDirectory(prefix="offloadkit-trace-") as scratch:
        # Should it succeed this time, a failed cell must still have no output.
        if "-o" in argv:
            argv[argv.index("-o") + 1] = f"{scratch}/output"
        again = _core.run(argv, stage.cwd, env, settings)
    again = again.culprit or again
    output = again.stderr
    last = next(_TRACE_LINE.finditer(output, max(output.rfind("BISECT: "), 0)), None)
    if again.ok or not last or not _same_fault(alone := diagnose(again), failure):
        return failure
    failure = replace(failure, pass_name=alone.pass_name or failure.pass_name)
    pass_name, function = last[1], _TRACED_FUNCTION.fullmatch(last[2])
    if not function:
        return failure
    raw_symbol = function[1] or function[2]
    symbol = _core.source_name(raw_symbol)
    # Passes that cannot be skipped are not traced, so the last one named need not be at fault.
    selecting = "Instruction Selection" in pass_name and "Cannot select" in failure.message
    if not (failure.pass_name or selecting):
        hint = f"(run again, it failed in or after the pass '{pass_name}' on {symbol})"
        return replace(failure, lines=(*failure.lines, hint))
    return replace(
        failure, pass_name=failure.pass_name or pass_name, symbol=symbol, raw_symbol=raw_symbol
    )


def _same_fault(again: Failure, first: Failure) -> bool:
    # A crash on lld's main thread has a backtrace, and so another signature than in a partition.
    same_place = (again.kind, again.pass_name) == (first.kind, first.pass_name)
    return again.signature == first.signature or bool(first.pass_name and same_place)


def _users_line(failure: Failure, stage: _core.Record) -> str | None:
    """For an error inside a library's header, the line of the user's that led there."""
    if not (failure.location and _LIBRARY_HEADER.search(failure.location)):
        return None
    notes = stage.stderr.partition(failure.location)[2].partition("\n")[2].partition(" error: ")[0]
    return next((at for at in _NOTE.findall(notes) if not _LIBRARY_HEADER.search(at)), None)


def _source_line(failure: Failure, modules: Sequence[Path]) -> str | None:
    """The call of an intrinsic or an undefined function, or else the function that failed."""
    symbol = failure.raw_symbol or ""
    questions = [(symbol, "")] if symbol else []
    if intrinsic := re.search(r"intrinsic %(llvm\.[\w.]+)", failure.message):
        questions.insert(0, (intrinsic[1], symbol))
    places = (
        place
        for question in questions
        for answer in reader.read(["places", *question], modules)
        for place in answer.get("places", ())
    )
    return next((place for place in places if not _LIBRARY_HEADER.search(place)), None)

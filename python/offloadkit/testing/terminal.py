"""Shows tests as they finish, then what went wrong and a table of cells."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from offloadkit.report.style import count, duration, is_terminal, paint, short_path, wrapped
from offloadkit.testing import shell
from offloadkit.testing.execution import LOG_FILE
from offloadkit.testing.job import BAD_STATUSES, Job, Result

if TYPE_CHECKING:
    from offloadkit.report.live import LiveView

_COLOURS = {
    "passed": "green",
    "built": "green",
    "failed": "red",
    "xfailed": "yellow",
    "xpassed": "red",
    "unsupported": "dim",
}
_MOST_TESTS_NAMED = 8


class Progress:
    """A terminal gets a live view and the bad news; anything else gets a line for each test."""

    def __init__(self, *, verbose: bool) -> None:
        self._verbose = verbose
        self._live: LiveView | None = None
        if is_terminal():
            from offloadkit.report.live import LiveView

            self._live = LiveView("test")

    def started(self, job: Job) -> None:
        if self._live:
            self._live.add(_title(job), _title(job))

    def finished(self, result: Result) -> None:
        verdict, title = result.verdict, _title(result.job)
        good = verdict.status not in BAD_STATUSES
        text = f"{paint(f'{verdict.status:<12}', _COLOURS[verdict.status])}{title}"
        if verdict.status == "unsupported":
            text += f": {verdict.reason}"
        elif verdict.attempts > 1:
            text += f" after {verdict.attempts} attempts"
        if self._verbose and verdict.log:
            text += f"\n{verdict.log}"
        if not self._live:
            print(text, flush=True)
            return
        self._live.remove(title, ok=good)
        if self._verbose or not good:
            self._live.print(text)

    def close(self) -> None:
        if self._live:
            self._live.stop()


def describe_job(job: Job) -> str:
    """What would run."""
    if verdict := job.verdict:
        why = verdict.failure.message if verdict.failure else verdict.reason
        return f"{_title(job)}: {verdict.status}: {why}"
    return "\n".join([_title(job), *(f"  {shell.readable(line.text)}" for line in job.lines)])


def describe_failures(results: Sequence[Result], repeat: Callable[[Job], str]) -> list[str]:
    """A paragraph for each distinct failure, naming the tests that have it."""
    groups: dict[str | None, list[Result]] = {}
    for result in results:
        if (verdict := result.verdict).status in BAD_STATUSES:
            key = verdict.failure.signature if verdict.failure else verdict.reason
            groups.setdefault(key, []).append(result)
    return [_paragraph(group, repeat) for group in groups.values()]


def _paragraph(results: Sequence[Result], repeat: Callable[[Job], str]) -> str:
    job, verdict = results[0].job, results[0].verdict
    names = [_title(result.job) for result in results[:_MOST_TESTS_NAMED]]
    if len(results) > len(names):
        names.append(f"and {len(results) - len(names):,} more")
    if verdict.failure:
        headline, *details = verdict.failure.describe()
        heading, note = f"{paint('failed', 'red')}: {headline}", verdict.reason
    else:
        heading, details = f"{paint('passed unexpectedly', 'red')}: {verdict.reason}", []
        note = "If that is fixed, take out the XFAIL line."

    def labelled(*pairs: tuple[str, str | None]) -> list[str]:
        return [f"  {label:<10}{value}" for label, value in pairs if value]

    tests = labelled(*(("" if position else "in", name) for position, name in enumerate(names)))
    log = verdict.log and short_path(job.folder / LOG_FILE)
    ending = ("note", note), ("command", verdict.command), ("log", log), ("repeat", repeat(job))
    return "\n".join([heading, *tests, *details, *labelled(*ending)])


def cell_table(results: Sequence[Result]) -> str:
    tallies: dict[str, Counter[str]] = {}
    for result in results:
        tallies.setdefault(result.job.cell, Counter())[result.verdict.status] += 1
    statuses = [status for status in _COLOURS if any(t[status] for t in tallies.values())]
    width = max(map(len, tallies))
    lines = [paint("  ".join(["cell".ljust(width), *statuses]), "bold")]
    for cell, tally in tallies.items():
        numbers = (paint(f"{tally[s] or '':>{len(s)}}", _COLOURS[s]) for s in statuses)
        lines.append("  ".join([cell.ljust(width), *numbers]).rstrip())
    return "\n".join(lines)


def summary(results: Sequence[Result], seconds: float) -> str:
    tally = Counter[str](result.verdict.status for result in results)
    verdicts = (paint(f"{tally[s]:,} {s}", colour) for s, colour in _COLOURS.items() if tally[s])
    tests = count(len({result.job.name for result in results}), "test")
    unrun = dict.fromkeys(r.verdict.reason for r in results if r.verdict.status == "built")
    lines = [wrapped(f"built, but not run: {reason}", 2) for reason in unrun]
    return "\n".join([*lines, f"{tests}: {', '.join(verdicts)} in {duration(seconds)}"])


def _title(job: Job) -> str:
    return f"{job.name} [{job.cell}]"

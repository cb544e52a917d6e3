"""The entries that need a word, grouped by signature or by reason, and the report's verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

from offloadkit.build.separation import Axes, separate
from offloadkit.debug import Failure
from offloadkit.report.entry import LOOKS, Entry, Report, tally
from offloadkit.report.failures import condition_in_words, detail
from offloadkit.report.style import count

# A condition takes a pass over all cells, and no reader gets past so many failures.
_MOST_CONDITIONS = 200
_MOST_AXES = 12
_LABELS = {
    "failed": "failed",
    "xpassed": "passed unexpectedly",
    "missing": "missing",
    "warning": "a kernel cannot run",
    "xfailed": "failed as expected",
}


@dataclass(frozen=True)
class Group:
    """`status` is that of all its entries, or "warning". `when` sets their cells apart."""

    status: str
    failure: Failure | None
    entries: Sequence[Entry]
    when: str | None

    @property
    def label(self) -> str:
        return _LABELS[self.status]

    @property
    def headline(self) -> str:
        if self.failure:
            return self.failure.describe()[0]
        return self.entries[0].reason or LOOKS[self.status].meaning

    @property
    def facts(self) -> list[str]:
        """Indented lines, as `Failure.describe` has them."""
        if not self.failure:
            return []
        reason = None if self.status == "warning" else self.example.reason
        labelled = (("when", self.when), ("reason", reason))
        return [*(detail(a, b) for a, b in labelled if b), *self.failure.describe()[1:]]

    @property
    def places(self) -> list[str]:
        """A missing cell is named once, however many tests it has."""
        if self.status != "missing":
            return [entry.title for entry in self.entries]
        cells = (e.cell if e.kind == "build" else f"tests [{e.cell}]" for e in self.entries)
        return [*dict.fromkeys(cells)]

    @property
    def example(self) -> Entry:
        return next((entry for entry in self.entries if entry.log), self.entries[0])


def groups_of(report: Report) -> list[Group]:
    """The worst first, and then the largest."""
    members: dict[tuple[str, str | None], list[Entry]] = {}
    failures: dict[tuple[str, str | None], Failure | None] = {}
    passing: dict[tuple[str, str], list[Axes]] = {}
    for entry in report.entries:
        causes = [("warning", warning) for warning in entry.warnings]
        for status, failure in [(entry.status, entry.failure), *causes]:
            if status in _LABELS:
                key = (status, failure.signature if failure else entry.reason)
                members.setdefault(key, []).append(entry)
                failures.setdefault(key, failure)
        if entry.status in ("passed", "xpassed", "built"):
            passing.setdefault((entry.kind, entry.name), []).append(entry.axes)

    groups: list[Group] = []
    for key, entries in members.items():
        when = None
        if key[0] in ("failed", "xfailed") and len(groups) < _MOST_CONDITIONS:
            subjects = dict.fromkeys((entry.kind, entry.name) for entry in entries)
            when = _when(entries, [axes for name in subjects for axes in passing.get(name, ())])
        groups.append(Group(key[0], failures[key], entries, when))
    return sorted(groups, key=lambda group: ([*_LABELS].index(group.status), -len(group.entries)))


def _when(entries: Sequence[Entry], passing: Sequence[Axes]) -> str | None:
    """Results of different matrices have different axes; only those that all have can tell."""
    failing = [entry.axes for entry in entries]
    shared = set(failing[0]).intersection(*failing, *passing)
    # The search tries sets of axes, and stored results can have any number of them.
    axes = [axis for axis in failing[0] if axis in shared][:_MOST_AXES]
    allowed = separate([{axis: cell[axis] for axis in axes} for cell in failing], passing)
    return condition_in_words(allowed) if allowed else None


def verdict_of(report: Report) -> str:
    """As in "2 failed, 1 missing, 9 passed"."""
    words = [f"{number:,} {status}" for status, number in tally(report.entries).items()]
    if report.gaps:
        words.insert(0, f"{count(len(report.gaps), 'result file')} missing")
    elif report.is_idle:
        words.insert(0, "nothing was built or run")
    return ", ".join(words)

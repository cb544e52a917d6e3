"""Joins shards into one report, and finds what none of them answers for."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field

from offloadkit.build.documents import SCHEMA
from offloadkit.build.separation import Axes
from offloadkit.report.entry import Entry, Key, Kind, Report
from offloadkit.report.stored import Shard

# Of two results for one thing, the earlier here counts: a pass never hides a failure, and a test
# that one job built and another ran has passed.
_PRECEDENCE = ("failed", "xpassed", "xfailed", "passed", "built", "unsupported", "missing")


def merge(shards: Sequence[Shard], *, partial: bool = False) -> Report:
    """With `partial`, the cells that `--cells` left out are not looked for."""
    found: dict[Key, list[Entry]] = {}
    for entry in (entry for shard in shards for entry in shard.entries):
        found.setdefault(entry.key, []).append(entry)
    for entry in () if partial else _missing(shards, found.keys()):
        found[entry.key] = [entry]
    entries, notes = [], [note for shard in shards for note in shard.notes]
    for rivals in found.values():
        # Of equals, the fuller one: a build folder's own result has no images.
        rivals.sort(key=lambda entry: (_PRECEDENCE.index(entry.status), entry.images is None))
        entries.append(rivals[0])
        notes += _disagreements(*rivals)

    ids = [*(cell for shard in shards for cell in shard.matrix), *(e.cell for e in entries)]
    places = {cell: place for place, cell in enumerate(dict.fromkeys(ids))}
    entries.sort(key=lambda entry: (entry.kind, entry.name, places[entry.cell]))
    gaps = dict.fromkeys(gap for shard in shards for gap in shard.gaps)
    return Report(entries, [*gaps], [*dict.fromkeys(notes)])


def report_document(report: Report) -> dict[str, object]:
    """Has each entry as it was stored, so it can be merged again or serve as a baseline."""
    return {
        "schema": SCHEMA,
        "as_expected": report.as_expected,
        "cells": [
            {"id": e.cell, "commands": [], "outputs": [], **_fields(e), "project": e.name}
            for e in report.entries
            if e.kind == "build"
        ],
        "tests": [
            {"name": e.name, "cell": e.cell, **_fields(e)}
            for e in report.entries
            if e.kind == "test"
        ],
        "gaps": [{"source": gap.source, "cause": gap.cause} for gap in report.gaps],
        "notes": report.notes,
    }


def _fields(entry: Entry) -> dict[str, object]:
    return {"axes": entry.axes, "status": entry.status, "failure": None, **entry.stored}


@dataclass(frozen=True)
class _Coverage:
    """What the shards with the same project, or the same tests, took up and left out."""

    taken: set[str] = field(default_factory=set)
    left_out: dict[str, Axes] = field(default_factory=dict)


def _missing(shards: Sequence[Shard], present: Set[Key]) -> Iterator[Entry]:
    """A shard answers for a cell only to shards that share a name with it.

    So a build does not stand in for the tests, nor one project for another. It need not have every
    name, since a test can be excluded in a cell, or run under targets of its own.
    """
    runs: dict[tuple[Kind, frozenset[str]], _Coverage] = {}
    for shard in shards:
        for kind in {entry.kind for entry in shard.entries}:
            names = frozenset(entry.name for entry in shard.entries if entry.kind == kind)
            run = runs.setdefault((kind, names), _Coverage())
            run.taken.update(shard.taken)
            run.left_out.update(shard.left_out)
    for (kind, names), run in runs.items():
        related = (other for (k, n), other in runs.items() if k == kind and not n.isdisjoint(names))
        taken = set[str]().union(*(other.taken for other in related)) if run.left_out else ()
        for cell in (cell for cell in run.left_out if cell not in taken):
            for name in (name for name in names if (kind, name, cell) not in present):
                yield Entry(kind, name, cell, run.left_out[cell], "missing")


def _disagreements(kept: Entry, *others: Entry) -> Iterator[str]:
    for other in others:
        if (kept.failure or kept.status == "xpassed") and other.status in _PRECEDENCE[:4]:
            if other.outcome != kept.outcome:
                yield (
                    f"{kept.title} {kept.outcome} in {kept.source}, which counts, and "
                    f"{other.outcome} in {other.source}"
                )
        elif other.status != "missing" and other.axes != kept.axes:
            yield f"{kept.title} has other axes in {other.source}; {kept.source} counts"

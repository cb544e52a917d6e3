"""What the page's script is given. Entries and texts are referred to by their positions."""

from collections.abc import Iterable, Mapping, Sequence

from offloadkit.debug import Failure
from offloadkit.debug.images import RESOURCES
from offloadkit.report.changes import Changes
from offloadkit.report.entry import BAD_STATUSES, LOOKS, Entry, Key, Report
from offloadkit.report.grid import Grid, cell_grids, grid_of_tests
from offloadkit.report.groups import Group, groups_of
from offloadkit.report.sizes import image_sets
from offloadkit.report.text import printable

# Characters of logs, and as many of commands.
TEXT_BUDGET = 8 << 20
_NO_ROOM = "[Left out to keep this page small. The JSON has it.]"


class _Texts:
    """Holds each text once."""

    def __init__(self) -> None:
        self.positions: dict[str, int] = {}

    def add(self, text: str) -> int:
        return self.positions.setdefault(text, len(self.positions))

    def add_while_room(self, texts: Iterable[tuple[Key, str | None]]) -> dict[Key, int]:
        room, added = TEXT_BUDGET, {}
        for key, text in texts:
            if text and key not in added:
                room -= 0 if text in self.positions else len(text)
                added[key] = self.add(text if room >= 0 or text in self.positions else _NO_ROOM)
        return added


def page_data(report: Report, changes: Changes | None) -> dict[str, object]:
    entries, groups, texts = report.entries, groups_of(report), _Texts()
    places = {entry.key: place for place, entry in enumerate(entries)}
    # Each failure's example has the first claim on the room.
    ranked = [*(group.example for group in groups), *entries]
    logs = texts.add_while_room((entry.key, entry.log) for entry in ranked)
    commands = texts.add_while_room((entry.key, "\n".join(entry.commands)) for entry in ranked)
    axes: dict[str, int] = {}

    def entry_data(entry: Entry) -> dict[str, object]:
        words = " ".join(f"{axis}={value}" for axis, value in entry.axes.items() if value)
        fields = {
            "kind": entry.kind,
            "name": entry.name,
            "cell": entry.cell,
            "axes": axes.setdefault(words, len(axes)),
            "status": entry.status,
            "reason": entry.reason,
            "failure": entry.failure and _failure(entry.failure, texts),
            "warnings": [warning.describe()[0] for warning in entry.warnings] or None,
            "seconds": entry.seconds,
            "compiler": entry.compiler and texts.add(entry.compiler),
            "source": texts.add(entry.source) if entry.source else None,
            "command": texts.add(entry.command) if entry.command else None,
            "commands": commands.get(entry.key),
            "log": logs.get(entry.key),
            "images": _images(entry, texts) or None,
        }
        return {name: value for name, value in fields.items() if value is not None}

    tests = [entry for entry in entries if entry.kind == "test"]
    grids = cell_grids([entry for entry in entries if entry.kind == "build"])
    data: dict[str, object] = {
        "signs": {status: look.sign for status, look in LOOKS.items()},
        "bad": BAD_STATUSES,
        "resources": RESOURCES,
        "entries": [*map(entry_data, entries)],
        "grids": [
            _grid(grid, places) for grid in grids + ([grid_of_tests(tests)] if tests else [])
        ],
        "groups": [_group(group, places, texts) for group in groups],
        "changes": changes and _changes(changes, places, texts),
    }
    return data | {"axes": [*axes], "texts": [*map(printable, texts.positions)]}


def _failure(failure: Failure, texts: _Texts) -> dict[str, object]:
    headline, *facts = failure.describe()
    return {
        "kind": failure.kind,
        "headline": texts.add(headline),
        "facts": texts.add(_unindented(facts)),
    }


def _unindented(lines: Sequence[str]) -> str:
    return "\n".join(line.removeprefix("  ") for line in lines)


def _images(entry: Entry, texts: _Texts) -> list[object]:
    """Each kernel is its name and then its resources."""
    return [
        {
            "binary": each.binary,
            "kind": each.kind,
            "size": each.size,
            "count": each.images,
            "notChecked": each.not_checked,
            "kernels": [
                [texts.add(kernel.demangled), *(getattr(kernel, name) for name in RESOURCES)]
                for kernel in each.kernels
            ],
        }
        for each in image_sets(entry)
    ]


def _grid(grid: Grid, places: Mapping[Key, int]) -> dict[str, object]:
    """Each square of a row is its column and its entry."""
    columns = {column: place for place, column in enumerate(grid.columns)}
    rows = [
        {
            "title": title,
            "squares": [(columns[c], places[e.key]) for c, found in row.items() for e in found],
        }
        for title, row in grid.rows.items()
    ]
    return {"title": grid.title, "columns": grid.columns, "rows": rows}


def _group(group: Group, places: Mapping[Key, int], texts: _Texts) -> dict[str, object]:
    return {
        "status": group.status,
        "label": group.label,
        "headline": texts.add(group.headline),
        "signature": group.failure and group.failure.signature,
        "when": group.when,
        "facts": texts.add(_unindented(group.facts)),
        "example": places[group.example.key],
        "entries": [places[entry.key] for entry in group.entries],
    }


def _changes(changes: Changes, places: Mapping[Key, int], texts: _Texts) -> dict[str, object]:
    """A verdict has no entry if only the baseline has one."""
    return {
        "verdicts": [
            {
                "turn": c.turn,
                "entry": places.get(c.entry.key),
                "title": c.entry.title,
                "before": c.before,
                "what": texts.add(c.what),
            }
            for c in changes.verdicts
        ],
        "growths": [
            vars(g) | {"entry": places[g.entry.key], "subject": g.subject, "amounts": g.amounts}
            for g in changes.growths
        ],
    }

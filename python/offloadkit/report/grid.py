"""Lays entries out in rows and columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from offloadkit.report.entry import BAD_STATUSES, Entry, tally

_ACROSS = ("mode", "driver")

Heading = tuple[str, ...]


@dataclass(frozen=True)
class Grid:
    """A heading has a word for each level. A row lacks the columns that it has no part in."""

    title: str
    columns: Sequence[Heading]
    rows: Mapping[str, Mapping[Heading, Sequence[Entry]]]
    rows_left_out: int = 0

    def cut_to(self, most: int) -> "Grid":
        """If not all rows fit, those with bad news come first."""
        if len(self.rows) <= most:
            return self

        def is_good(title: str) -> bool:
            entries = (entry for square in self.rows[title].values() for entry in square)
            return not any(entry.status in BAD_STATUSES for entry in entries)

        rows = {title: self.rows[title] for title in sorted(self.rows, key=is_good)[:most]}
        return Grid(self.title, self.columns, rows, len(self.rows) - most)


def cell_grids(entries: Sequence[Entry]) -> list[Grid]:
    """A square for each cell, with modes and drivers across: a grid per project, one for tests."""
    subjects: dict[str, list[Entry]] = {}
    for entry in entries:
        title = (
            "Tests" if entry.kind == "test" else f"Build of {entry.name}" if entry.name else "Build"
        )
        subjects.setdefault(title, []).append(entry)
    return [_cell_grid(title, members) for title, members in subjects.items()]


def grid_of_tests(tests: Sequence[Entry]) -> Grid:
    """A row for each test and a column for each cell."""
    devices = _devices(tests)
    return _grid("Tests", tests, lambda e: e.name, lambda e: (devices[e.cell], *_across(e)))


def square_text(entries: Sequence[Entry]) -> str:
    if len(entries) == 1 and entries[0].kind == "build":
        return entries[0].status
    return ", ".join(f"{number:,} {status}" for status, number in tally(entries).items())


def _cell_grid(title: str, entries: Sequence[Entry]) -> Grid:
    devices = _devices(entries)
    return _grid(title, entries, lambda entry: devices[entry.cell], _across)


def _grid(
    title: str,
    entries: Sequence[Entry],
    row_of: Callable[[Entry], str],
    column_of: Callable[[Entry], Heading],
) -> Grid:
    rows: dict[str, dict[Heading, list[Entry]]] = {}
    places: dict[Heading, int] = {}
    columns: dict[Heading, list[int]] = {}
    for entry in entries:
        column = column_of(entry)
        rows.setdefault(row_of(entry), {}).setdefault(column, []).append(entry)
        if column not in columns:
            # Columns that share the upper levels of their headings stay together.
            levels = range(1, len(column) + 1)
            columns[column] = [places.setdefault(column[:n], len(places)) for n in levels]
    return Grid(title, sorted(columns, key=columns.__getitem__), rows)


def _across(entry: Entry) -> Heading:
    return tuple(entry.axes.get(axis) or "" for axis in _ACROSS)


def _devices(entries: Sequence[Entry]) -> dict[str, str]:
    """For each cell, its target and whatever else but mode and driver sets it apart."""
    cells = {entry.cell: entry.axes for entry in entries}
    targets = {
        cell: ":".join(filter(None, [axes.get("target"), axes.get("arch")])) or cell
        for cell, axes in cells.items()
    }
    values: dict[tuple[str, str], set[str | None]] = {}
    for cell, axes in cells.items():
        for axis, value in axes.items():
            values.setdefault((targets[cell], axis), set()).add(value)

    def words(cell: str) -> list[str]:
        axes, target = cells[cell], targets[cell]
        codegen = axes.get("codegen") if len(values.get((target, "codegen"), ())) > 1 else None
        own = (a for a in axes if a not in ("target", "arch", "codegen", *_ACROSS))
        return [target, *filter(None, [codegen]), *(f"{axis}={axes[axis]}" for axis in own)]

    return {cell: " ".join(words(cell)) for cell in cells}

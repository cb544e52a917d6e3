"""A report for a terminal. The verdict comes last, where it stays in sight."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from offloadkit.report.changes import TURNS, Changes
from offloadkit.report.entry import LOOKS, Entry, Report, tally
from offloadkit.report.failures import detail
from offloadkit.report.grid import Grid, cell_grids, square_text
from offloadkit.report.groups import Group, groups_of, verdict_of
from offloadkit.report.sizes import total_size
from offloadkit.report.style import WIDTH, count, size
from offloadkit.report.text import first_few, printable

Painter: TypeAlias = Callable[[str, str], str]

_MOST_GROUPS, _MOST_ROWS, _MOST_LINES, _MOST_PLACES = 50, 50, 20, 8


def terminal(report: Report, changes: Changes | None, paint: Painter) -> str:
    groups = groups_of(report)
    blocks = [_group(group, paint) for group in groups[:_MOST_GROUPS]]
    if len(groups) > _MOST_GROUPS:
        blocks.append(f"and {len(groups) - _MOST_GROUPS:,} more; --html shows them all")
    for grid in (grid.cut_to(_MOST_ROWS) for grid in cell_grids(report.entries)):
        blocks.append(_grid(grid, _verdicts, paint))
        if any(e.images for row in grid.rows.values() for square in row.values() for e in square):
            blocks.append(_grid(replace(grid, title="Image sizes"), _size, paint))
        if grid.rows_left_out:
            blocks.append(f"and {count(grid.rows_left_out, 'more row')}; --html shows them all")
    blocks += _changes(changes, paint) if changes else []
    notes = [f"note: {printable(note)}" for note in report.notes]
    gaps = [f"{paint('missing', 'red')}: {printable(f'{g.source} {g.cause}')}" for g in report.gaps]
    verdict = paint(verdict_of(report), "green" if report.as_expected else "red")
    ending = [*first_few(notes, _MOST_LINES), *first_few(gaps, _MOST_LINES), verdict]
    return "\n\n".join([*blocks, "\n".join(ending)])


def _group(group: Group, paint: Painter) -> str:
    places = enumerate(first_few(group.places, _MOST_PLACES))
    lines = [group.headline, *(detail("" if n else "in", place) for n, place in places)]
    label = paint(group.label, "yellow" if group.status == "xfailed" else "red")
    return f"{label}: " + printable("\n".join([*lines, *group.facts]))


def _grid(grid: Grid, square: Callable[[Sequence[Entry]], tuple[str, str]], paint: Painter) -> str:
    """One that is too wide is listed instead, with a line for each square."""
    table = [[(grid.title, "bold"), *((" ".join(column), "bold") for column in grid.columns)]]
    table += [
        [(row, ""), *(square(squares.get(column, ())) for column in grid.columns)]
        for row, squares in grid.rows.items()
    ]
    if sum(width + 2 for width in _widths(table)) - 2 <= WIDTH:
        return _aligned(table, paint)
    listed = [
        [(" ".join([row, *column]), ""), square(squares[column])]
        for row, squares in grid.rows.items()
        for column in grid.columns
        if column in squares
    ]
    return f"{paint(printable(grid.title), 'bold')}\n{_aligned(listed, paint)}"


def _verdicts(entries: Sequence[Entry]) -> tuple[str, str]:
    if not entries:
        return "", ""
    return square_text(entries), LOOKS[next(iter(tally(entries)))].colour


def _size(entries: Sequence[Entry]) -> tuple[str, str]:
    total = sum(map(total_size, entries))
    return size(total) if total else "", ""


def _widths(table: Sequence[Sequence[tuple[str, str]]]) -> list[int]:
    return [max(len(text) for text, _ in column) for column in zip(*table, strict=True)]


def _aligned(table: Sequence[Sequence[tuple[str, str]]], paint: Painter) -> str:
    def cell(text: str, style: str, width: int) -> str:
        text = printable(text)
        return (paint(text, style) if style else text) + " " * (width - len(text))

    widths = _widths(table)
    return "\n".join(
        "  ".join(cell(*pair, width) for pair, width in zip(row, widths, strict=True)).rstrip()
        for row in table
    )


def _changes(changes: Changes, paint: Painter) -> list[str]:
    sections: dict[str, list[str]] = {
        turn: [f"{change.entry.title}: {change.what}" for change in changes.of(turn)]
        for turn in TURNS
    }
    sections["grew"] = [f"{g.subject} [{g.entry.cell}]: {g.amounts}" for g in changes.growths]
    blocks = [
        paint(f"{heading}: {len(lines):,}", "bold")
        + printable("".join(f"\n  {line}" for line in first_few(lines, _MOST_LINES)))
        for heading, lines in sections.items()
        if lines
    ]
    return blocks or ["against the baseline, no verdict changed and nothing grew"]

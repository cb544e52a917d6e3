"""A report as GitHub's Markdown, small enough for a step summary.

Users' text goes only into code spans and fences, where it is neither markup nor a mention.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from offloadkit.build.documents import bounded_log
from offloadkit.debug.images import RESOURCES
from offloadkit.report.changes import TURNS, Changes
from offloadkit.report.entry import BAD_STATUSES, LOOKS, Entry, Report, tally
from offloadkit.report.grid import Grid, cell_grids, square_text
from offloadkit.report.groups import Group, groups_of, verdict_of
from offloadkit.report.sizes import peaks, total_size
from offloadkit.report.style import count, size
from offloadkit.report.text import first_few, printable

# GitHub drops a step summary of more than 1 MiB.
MOST_BYTES = 900_000
_MOST_ROWS, _MOST_PLACES = 100, 12
_SPAN_LIMIT, _FENCE_LIMIT = 300, 8_000


def markdown(
    report: Report, changes: Changes | None = None, title: str | None = None, room: int = MOST_BYTES
) -> str:
    sign = LOOKS["passed" if report.as_expected else "failed"].sign
    blocks = [f"## {sign} {_span(title) if title else 'offloadkit'}: {verdict_of(report)}"]
    blocks += _list([f"**missing:** {_span(g.source)} {_span(g.cause)}" for g in report.gaps])
    blocks += map(_grid, cell_grids(report.entries))
    blocks += _changes(changes) if changes else []
    blocks += map(_group, groups_of(report))
    blocks += _sizes([entry for entry in report.entries if entry.images])
    blocks += _list([f"**note:** {_span(note)}" for note in report.notes])
    return "\n\n".join(_within_limit(map(printable, blocks), room)) + "\n"


def _within_limit(blocks: Iterable[str], room: int) -> Iterator[str]:
    for block in blocks:
        if (room := room - len(block.encode()) - 2) < 0:
            yield "The rest is left out for its size. `offloadkit report --html` shows it."
            return
        yield block


def _grid(grid: Grid) -> str:
    grid = grid.cut_to(_MOST_ROWS)
    rows = [
        [_span(row), *(_square(squares.get(column, ())) for column in grid.columns)]
        for row, squares in grid.rows.items()
    ]
    heads = [_span(grid.title), *(_span(" ".join(words)) for words in grid.columns)]
    return _table(heads, rows) + _more_rows(grid.rows_left_out)


def _square(entries: Sequence[Entry]) -> str:
    if not entries:
        return ""
    worst = next(iter(tally(entries)))
    text = f"{LOOKS[worst].sign} {square_text(entries)}"
    return f"**{text}**" if worst in BAD_STATUSES else text


def _changes(changes: Changes) -> list[str]:
    blocks = []
    for turn in TURNS:
        if found := changes.of(turn):
            lines = [f"{_span(change.entry.title)}: {_span(change.what)}" for change in found]
            blocks += [f"### {turn.capitalize()}: {len(found):,}", *_list(lines)]
    if changes.growths:
        rows = [[_span(g.subject), _span(g.entry.cell), g.amounts] for g in changes.growths]
        blocks += [f"### Grew: {len(rows):,}", _table(["Kernel or binary", "Cell", "Change"], rows)]
    return blocks or ["Against the baseline, no verdict changed and nothing grew."]


def _group(group: Group) -> str:
    named = first_few([*map(_span, group.places)], _MOST_PLACES)
    parts = [f"### {group.label.capitalize()}: {_span(group.headline)}", f"In {', '.join(named)}."]
    entry = group.example
    if facts := group.facts:
        parts.append(_fence("\n".join(line.removeprefix("  ") for line in facts)))
    if group.status == "failed":
        folded = (("Command", entry.command), ("Log", entry.log))
        parts += [_details(summary, _fence(text)) for summary, text in folded if text]
    return "\n\n".join(parts)


def _sizes(entries: Sequence[Entry]) -> list[str]:
    most = [peaks(entry) for entry in entries]
    resources = [name for name in RESOURCES if any(name in each for each in most)]
    rows = [
        [_span(e.cell), size(total_size(e)), *(str(each.get(name, "")) for name in resources)]
        for e, each in zip(entries, most, strict=True)
    ]
    heads = ["Cell", "Images", *(name.replace("_", " ").capitalize() for name in resources)]
    summary = "Image sizes, and the most that a kernel takes"
    return [_details(summary, _table(heads, rows, figures=True))] if rows else []


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]], *, figures: bool = False) -> str:
    rule = ["---", *("--:" if figures else "---" for _ in heads[1:])]
    lines = [
        "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"
        for row in (heads, rule, *rows[:_MOST_ROWS])
    ]
    return "\n".join(lines) + _more_rows(len(rows) - _MOST_ROWS)


def _more_rows(number: int) -> str:
    return f"\n\nand {count(number, 'more row')}" if number > 0 else ""


def _list(items: Sequence[str]) -> list[str]:
    return ["\n".join(f"- {item}" for item in first_few(items, _MOST_ROWS))] if items else []


def _details(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _span(text: str) -> str:
    text = " ".join(printable(text).split())
    text = text if len(text) <= _SPAN_LIMIT else f"{text[:_SPAN_LIMIT]}…"
    ticks, pad = _ticks(text, 1), " " if "`" in text else ""
    return text and f"{ticks}{pad}{text}{pad}{ticks}"


def _fence(text: str) -> str:
    text = bounded_log(printable(text), _FENCE_LIMIT).rstrip()
    return f"{(ticks := _ticks(text, 3))}text\n{text}\n{ticks}"


def _ticks(text: str, least: int) -> str:
    """More backticks than `text` has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])

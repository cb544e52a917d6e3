"""The table of cells and the summary that end a build."""

from collections import Counter
from pathlib import Path

from offloadkit.build import BuildResult, CellResult
from offloadkit.report.style import WIDTH, count, duration, paint, short_path

_COLOURS = {
    "passed": "green",
    "failed": "red",
    "xfailed": "yellow",
    "xpassed": "red",
    "unsupported": "dim",
}
_GAP = "  "


def cell_table(result: BuildResult) -> str:
    """A row for each cell. An id is never cut, since it is also the name of the cell's folder."""
    rows = [("cell", "status", "run", "reused", "result")]
    rows += [
        (cell.graph.cell.id, cell.status, *_counts(cell), _outcome(cell)) for cell in result.cells
    ]
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    room = WIDTH - sum(widths) - len(widths) * len(_GAP)
    lines = []
    for name, status, run, reused, outcome in rows:
        padded = status.ljust(widths[1])
        columns = [
            name.ljust(widths[0]),
            paint(padded, _COLOURS[status]) if status in _COLOURS else padded,
            run.rjust(widths[2]),
            reused.rjust(widths[3]),
            _cut(outcome, room),
        ]
        lines.append(_GAP.join(columns).rstrip())
    return "\n".join([paint(lines[0], "bold"), *lines[1:]])


def summary(result: BuildResult, build_folder: Path) -> str:
    tally = Counter[str](cell.status for cell in result.cells)
    verdicts = ", ".join(
        paint(f"{tally[status]:,} {status}", colour)
        for status, colour in _COLOURS.items()
        if status in tally
    )
    stages = f"{count(result.stages_run, 'stage')} run, {result.stages_reused:,} reused"
    if round(result.saved_seconds, 1):
        stages += f", which saved {duration(result.saved_seconds)}"
    lines = [f"{verdicts} in {duration(result.seconds)}; {stages}"]
    if warned := sum(bool(cell.warnings) for cell in result.cells):
        lines.append(paint(f"a kernel cannot run in {count(warned, 'cell')}", "red"))
    if verified := [cell.verification for cell in result.cells if cell.verification]:
        modules = count(sum(each.modules for each in verified), "IR module")
        bad = count(sum(bool(each.bad_stage) for each in verified), "cell")
        lines.append(f"verified {modules}; bad IR in {bad}")
    if any(cell.outputs for cell in result.cells):
        lines.append(f"outputs are in {short_path(build_folder / 'CELL')}/")
    return "\n".join(lines)


def _counts(cell: CellResult) -> tuple[str, str]:
    return (str(cell.stages_run), str(cell.stages_reused)) if cell.records else ("", "")


def _outcome(cell: CellResult) -> str:
    if cell.failure:
        return " in ".join(filter(None, (cell.failure.kind, cell.failure.tool)))
    if cell.warnings:
        return "a kernel cannot run"
    if cell.status == "unsupported":
        return ""
    return " ".join(output.rpartition("/")[2] for output in cell.outputs)


def _cut(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    return f"{text[: room - 3]}..." if room >= len("result") else ""

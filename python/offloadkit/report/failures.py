"""A few readable lines for each thing that went wrong in a build."""

import textwrap
from collections.abc import Sequence

from offloadkit.build import BuildResult, CellResult
from offloadkit.config.project import FAILURE_LOG_FILE
from offloadkit.report.style import WIDTH, paint, short_path

_MOST_CELLS_NAMED = 12


def describe_failures(result: BuildResult) -> list[str]:
    """A paragraph for each distinct failure or reason, naming all the cells that have it."""
    groups: dict[tuple[str, str | None, str | None], list[CellResult]] = {}
    for cell in result.cells:
        if cell.status != "passed":
            signature = cell.failure.signature if cell.failure else None
            groups.setdefault((cell.status, signature, cell.reason), []).append(cell)
    return ["\n".join(_paragraph(cells)) for cells in groups.values()]


def _paragraph(cells: Sequence[CellResult]) -> list[str]:
    first, names = cells[0], _cell_names(cells)
    if first.status == "xpassed":
        heading = f"{paint('passed unexpectedly', 'red')}: {first.reason}"
        return [heading, *names, _detail("next", "If that is fixed, take out the config's xfail.")]
    if not first.failure:
        return [f"unsupported: {first.reason}", *names]
    if first.status == "xfailed":
        return [f"{paint('failed as expected', 'yellow')}: {first.reason}", *names]
    headline, *details = first.failure.describe()
    if not (step := first.failed_step):
        return [f"{paint('not built', 'red')}: a part of the toolchain is missing", *names]
    return [
        f"{paint('failed', 'red')}: {headline}",
        *names,
        _detail("command", f"{step.action} {step.subject}"),
        *details,
        _detail("log", short_path(first.graph.folder / FAILURE_LOG_FILE)),
    ]


def _detail(label: str, value: str) -> str:
    return f"  {label:<10}{value}"


def _cell_names(cells: Sequence[CellResult]) -> list[str]:
    names = ", ".join(cell.graph.cell.id for cell in cells[:_MOST_CELLS_NAMED])
    if len(cells) > _MOST_CELLS_NAMED:
        names += f" and {len(cells) - _MOST_CELLS_NAMED:,} more"
    return textwrap.wrap(
        names,
        WIDTH,
        initial_indent=_detail("in", ""),
        subsequent_indent=_detail("", ""),
        break_on_hyphens=False,
        break_long_words=False,
    )

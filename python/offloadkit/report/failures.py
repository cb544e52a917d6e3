"""A few readable lines for each thing that went wrong in a build."""

import shlex
import textwrap
from collections.abc import Iterator, Sequence

from offloadkit.build import BuildResult, CellResult
from offloadkit.build.separation import Allowed, conditions, passing_axes
from offloadkit.config.project import FAILURE_LOG_FILE
from offloadkit.report.style import WIDTH, paint, short_path

_MOST_CELLS_NAMED = 12


def describe_failures(result: BuildResult) -> list[str]:
    """A paragraph for each distinct failure, reason or warning, naming the cells that have it."""
    groups: dict[tuple[str, str | None, str | None], list[CellResult]] = {}
    for cell in result.cells:
        if cell.status != "passed":
            signature = cell.failure.signature if cell.failure else None
            groups.setdefault((cell.status, signature, cell.reason), []).append(cell)
    separations = _separations(result)
    paragraphs = [_paragraph(cells, separations.get(key[1], [])) for key, cells in groups.items()]
    return ["\n".join(lines) for lines in [*paragraphs, *_warnings(result), *_gaps(result)]]


def _separations(result: BuildResult) -> dict[str | None, list[str]]:
    """For each signature, the line that says what sets its cells apart."""
    found = conditions(result)
    if not found or len(result.cells) == 1:
        return {}
    otherwise = (
        "no single condition on the axes separates these cells from those that pass"
        if passing_axes(result)
        else "no cell passed, so no axis stands out"
    )
    return {
        signature: [detail("when", condition_in_words(allowed) if allowed else otherwise)]
        for signature, allowed in found.items()
    }


def condition_in_words(allowed: Allowed) -> str:
    terms = (f"{axis}={' or '.join(values)}" for axis, values in allowed.items())
    return f"fails only with {', '.join(terms)}"


def _paragraph(cells: Sequence[CellResult], separation: Sequence[str]) -> list[str]:
    first, names = cells[0], _cell_names(cells)
    if first.status == "xpassed":
        heading = f"{paint('passed unexpectedly', 'red')}: {first.reason}"
        return [heading, *names, detail("next", "If that is fixed, take out the config's xfail.")]
    if not first.failure:
        return [f"unsupported: {first.reason}", *names]
    if first.status == "xfailed":
        return [
            f"{paint('failed as expected', 'yellow')}: {first.reason}",
            *names,
            *_bad_stage(first),
        ]
    headline, *details = first.failure.describe()
    if not (step := first.failed_step):
        return [f"{paint('not built', 'red')}: a part of the toolchain is missing", *names]
    log = first.graph.folder / FAILURE_LOG_FILE
    is_fault = any(fault.failure is first.failure for fault in first.faults)
    has_repro = not is_fault and any(not record.ok for _, record in first.attempted)
    return [
        f"{paint('failed', 'red')}: {headline}",
        *names,
        *separation,
        detail("command", f"{step.action} {short_path(step.subject)}"),
        *_bad_stage(first),
        *details,
        *([detail("log", short_path(log))] if is_fault or has_repro else []),
        *([detail("repro", _repro(first))] if has_repro else []),
    ]


def _repro(cell: CellResult) -> str:
    folder = short_path(cell.graph.folder.parent)
    where = [] if folder == "build" else ["--build-dir", folder]
    output = f"bug-{cell.failure.signature[:6]}" if cell.failure else "bug"
    return shlex.join(["offloadkit", "repro", cell.graph.cell.id, *where, "-o", output])


def _bad_stage(cell: CellResult) -> list[str]:
    if not (cell.failure and cell.verification and (bad := cell.verification.bad_stage)):
        return []
    origin = f"{bad.kind} ({bad.tool}), in {bad.step.action} {bad.step.subject}"
    findings = (detail("", line) for line in bad.findings if line not in cell.failure.findings)
    return [detail("bad IR", f"first written by {origin}"), *findings]


def _warnings(result: BuildResult) -> Iterator[list[str]]:
    groups: dict[str, list[CellResult]] = {}
    for cell in result.cells:
        for warning in cell.warnings:
            undefined = warning.kind == "undefined-symbol"
            words = warning.message.rpartition("warning: ")[2]
            cause = f"nothing defines {warning.symbol}" if undefined else words
            groups.setdefault(cause, []).append(cell)
    for cause, cells in groups.items():
        yield [f"{paint('a kernel cannot run', 'red')}: {cause}", *_cell_names(cells)]


def _gaps(result: BuildResult) -> Iterator[list[str]]:
    """What `--verify` could not read."""
    groups: dict[str, list[CellResult]] = {}
    for cell in result.cells:
        for reason in cell.verification.not_checked if cell.verification else ():
            groups.setdefault(reason, []).append(cell)
    for reason, cells in groups.items():
        yield [f"{paint('not checked', 'yellow')}: {reason}", *_cell_names(cells)]


def detail(label: str, value: str) -> str:
    return f"  {label:<10}{value}"


def _cell_names(cells: Sequence[CellResult]) -> list[str]:
    names = ", ".join(cell.graph.cell.id for cell in cells[:_MOST_CELLS_NAMED])
    if len(cells) > _MOST_CELLS_NAMED:
        names += f" and {len(cells) - _MOST_CELLS_NAMED:,} more"
    return textwrap.wrap(
        names,
        WIDTH,
        initial_indent=detail("in", ""),
        subsequent_indent=detail("", ""),
        break_on_hyphens=False,
        break_long_words=False,
    )

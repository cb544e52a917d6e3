"""report.md: the text of a bug report, in GitHub's Markdown."""

import re
from collections.abc import Iterable, Mapping

from offloadkit.debug.repro.reproducer import INPUTS, Reproducer
from offloadkit.debug.repro.script import SCRIPT, quote, wrap
from offloadkit.report.style import size

REPORT = "report.md"
_LONGEST_LISTING = 6000
_MOST_ROWS = 40


def report(reproducer: Reproducer, inputs: Mapping[str, bytes], listing: str) -> str:
    failure, replay = reproducer.failure, reproducer.replay
    is_kernel = any(kernel.endswith(failure.symbol or "") for kernel in reproducer.kernels)
    facts = {
        "Cell": reproducer.cell,
        "Stage": failure.stage,
        "Pass": failure.pass_name,
        "Kernel": ", ".join(reproducer.kernels[:_MOST_ROWS]),
        "Symbol": None if is_kernel else failure.symbol,
        "Signature": failure.signature,
    }
    settings = [f"{name}={quote(value)}" for name, value in replay.env.items() if name != "PATH"]
    commands = (wrap([*settings, *map(quote, program.argv)]) for program in replay.programs)
    total = size(sum(map(len, inputs.values())))
    parts = [
        f"# {failure.kind} in {failure.tool}: {_code(failure.message)}",
        _block("\n".join(failure.lines) or failure.message),
        "\n".join(f"- {label}: {_code(value)}" for label, value in facts.items() if value),
        "## To reproduce",
        f"Run `./{SCRIPT}` in the attached folder, with {' and '.join(map(_code, replay.places))} "
        "set to where the tools are. It runs:",
        _block("\n".join(commands), "sh"),
        f"`{INPUTS}/` ({total}) contains code of the project that failed to build.",
        *_small_input(inputs, listing),
        "The stage is part of this command:",
        _block(reproducer.command, "sh"),
        "## Cells",
        _table("Cell", "Result", reproducer.cells.items()),
        "## Environment",
        _table("Part", "Version", reproducer.versions.items()),
    ]
    return "\n\n".join(parts) + "\n"


def _small_input(inputs: Mapping[str, bytes], listing: str) -> list[str]:
    if listing:
        return [_block(listing, "llvm")] if len(listing) <= _LONGEST_LISTING else []
    if len(inputs) != 1:
        return []
    [content] = inputs.values()
    if len(content) > _LONGEST_LISTING or b"\0" in content:
        return []
    return [_block(content.decode(errors="replace"))]


def _table(left: str, right: str, rows: Iterable[tuple[str, str]]) -> str:
    lines = [f"| {' | '.join(_code(text).replace('|', '¦') for text in row)} |" for row in rows]
    if len(lines) > _MOST_ROWS:
        lines[_MOST_ROWS:] = [f"| and {len(lines) - _MOST_ROWS} more | |"]
    return "\n".join([f"| {left} | {right} |", "|---|---|", *lines])


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    fence, line = _fence(text, 1), " ".join(text.split())
    return f"{fence} {line} {fence}" if "`" in text else f"`{line}`"


def _block(text: str, language: str = "") -> str:
    fence = _fence(text, 3)
    return f"{fence}{language}\n{text.strip()}\n{fence}"

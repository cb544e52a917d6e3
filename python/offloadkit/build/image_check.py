"""Checks that each program and library has the images of its cell.

A binary that passed is noted, so that a build with nothing to do only compares time stamps. One
that failed is not, and is read again each time.
"""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from offloadkit.build.graph import CellGraph, Step
from offloadkit.files import replace_file

if TYPE_CHECKING:
    from offloadkit.debug import Failure

_STAMPS_FILE = ".offloadkit-images"


def check_images(links: Iterable[tuple[CellGraph, Step]], folder: Path) -> dict[str, Failure]:
    """The failures of the outputs that lack an image. `links` are the steps that succeeded."""
    # Builds of other cells share the file, so their lines stay.
    passed = _noted(folder)
    unchecked = {}
    for graph, step in links:
        if passed.get(step.output) != (stamp := stamp_of(step.output)):
            unchecked[step.output] = graph, step
            passed[step.output] = stamp
    if not unchecked:
        return {}
    failures = _find([*unchecked.values()])
    _note(folder, (line for output, line in passed.items() if output not in failures))
    return failures


def adopt_stamps(folder: Path, other: Path, outputs: Container[str]) -> None:
    """Spares `folder` the checks that these outputs have passed under another."""
    if adopted := {output: line for output, line in _noted(other).items() if output in outputs}:
        _note(folder, (_noted(folder) | adopted).values())


def _noted(folder: Path) -> dict[str, str]:
    file = folder / _STAMPS_FILE
    lines = file.read_text(errors="surrogateescape").splitlines() if file.exists() else []
    return {line.partition(" ")[2]: line for line in lines}


def _note(folder: Path, lines: Iterable[str]) -> None:
    replace_file(folder / _STAMPS_FILE, "".join(f"{line}\n" for line in lines))


def stamp_of(binary: str) -> str:
    try:
        status = os.stat(binary)  # noqa: PTH116
    except FileNotFoundError:  # Flags such as -fsyntax-only leave no output.
        return f"absent {binary}"
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns} {binary}"


def _find(binaries: Sequence[tuple[CellGraph, Step]]) -> dict[str, Failure]:
    from offloadkit.debug import Failure
    from offloadkit.debug.missing_images import Request, find_missing

    outputs = {
        Request(
            Path(step.output),
            step.targets or graph.cell.targets,
            graph.cell.codegen,
        ): step.output
        for graph, step in binaries
    }
    failures: dict[str, Failure] = {}
    for image in find_missing([*outputs]):
        # What the binary holds instead can differ between the drivers.
        wanted = f"{image.target} {image.arch} {image.codegen}"
        failure = replace(
            Failure.named("missing-image", image.message, wanted),
            next_step="Look for a flag that overrides the target, or try the other driver.",
        )
        failures.setdefault(outputs[image.request], failure)
    return failures

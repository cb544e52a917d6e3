"""The smallest condition on the axes that holds for some cells and for none that passed."""

import itertools
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from offloadkit.build.result import BuildResult

Axes: TypeAlias = Mapping[str, str | None]
Allowed: TypeAlias = dict[str, list[str]]


def conditions(result: BuildResult) -> dict[str, Allowed | None]:
    """The condition of each signature. Cells that fail in another way count for neither side."""
    failing: dict[str, list[Axes]] = {}
    for cell in result.cells:
        if cell.failure:
            failing.setdefault(cell.failure.signature, []).append(cell.graph.cell.axes)
    passing = passing_axes(result) if failing else []
    return {signature: separate(cells, passing) for signature, cells in failing.items()}


def passing_axes(result: BuildResult) -> list[Axes]:
    return [cell.graph.cell.axes for cell in result.cells if cell.status in ("passed", "xpassed")]


def separate(failing: Sequence[Axes], passing: Sequence[Axes]) -> Allowed | None:
    """The values that a cell must have, on the fewest axes and then with the fewest values.

    None if nothing passed, or if a cell that passed meets every such condition.
    """
    allowed: Allowed = {}
    ruled_out: dict[str, set[int]] = {}
    for axis in failing[0]:
        values = dict.fromkeys(cell[axis] for cell in failing)
        others = {position for position, cell in enumerate(passing) if cell[axis] not in values}
        # Having no arch goes with the target, which says it better.
        if others and None not in values:
            allowed[axis], ruled_out[axis] = [*filter(None, values)], others

    def separates(axes: Sequence[str]) -> bool:
        return len(set[int]().union(*(ruled_out[axis] for axis in axes))) == len(passing)

    if not passing or not separates([*allowed]):
        return None
    sizes = (itertools.combinations(allowed, size) for size in range(1, len(allowed) + 1))
    smallest = next(filter(None, ([*filter(separates, choices)] for choices in sizes)))
    best = min(smallest, key=lambda axes: sum(len(allowed[axis]) for axis in axes))
    return {axis: allowed[axis] for axis in best}

"""Divides a matrix among machines."""

import heapq
import statistics
from collections.abc import Hashable, Mapping, Sequence

from offloadkit.config import Cell


def make_shards(
    cells: Sequence[Cell], count: int, seconds: Mapping[str, float] | None = None
) -> list[list[Cell]]:
    """At most `count` shards, none empty, that take about equally long.

    Cells that share stages are never parted, so there can be fewer. `seconds` has recorded times
    by id, and a cell without one counts as the median of the others. Shards, and the cells in
    each, keep the order of the matrix.
    """
    # A cell that was up to date, or unsupported, has a time that tells nothing.
    recorded = {cell.id: time for cell in cells if (time := (seconds or {}).get(cell.id, 0)) > 0}
    usual = statistics.median(recorded.values()) if recorded else 1.0
    costs: dict[Hashable, float] = {}
    for cell in cells:
        if not cell.unsupported:
            family = _family(cell)
            costs[family] = costs.get(family, 0) + recorded.get(cell.id, usual)

    # The longest family that is left goes to the shard with the least work.
    loads = [(0.0, number) for number in range(min(count, len(costs)))]
    homes: dict[Hashable, int] = {}
    for family in sorted(costs, key=costs.__getitem__, reverse=True):
        load, number = loads[0]
        homes[family] = number
        heapq.heapreplace(loads, (load + costs[family], number))

    shards: dict[int, list[Cell]] = {}
    for cell in cells:
        # Unsupported cells join any shard: on their own they would be a build of nothing.
        shards.setdefault(homes.get(_family(cell), 0), []).append(cell)
    return list(shards.values())


def single_cells(cells: Sequence[Cell]) -> list[list[Cell]]:
    """A shard for each cell that can exist. The first also takes those that cannot."""
    shards = [[cell] for cell in cells if not cell.unsupported] or [[]]
    shards[0] += [cell for cell in cells if cell.unsupported]
    return shards


def _family(cell: Cell) -> Hashable:
    """Cells share their compiles, which take most of the time, if only their drivers differ."""
    return cell.targets, cell.mode, cell.codegen, cell.toolchain, tuple(cell.choices.items())

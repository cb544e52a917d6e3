"""Finds a small part of a list that still has some property."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_T = TypeVar("_T")


def minimal(items: Sequence[_T], suffices: Callable[[list[_T]], bool], jobs: int = 1) -> list[_T]:
    """Leaves out ever shorter runs of `items`, which must suffice as a whole.

    It takes about 2 k log n tries to keep k of n. `suffices` is called on `jobs` threads.
    """
    kept = set(range(len(items)))
    runs = [range(len(items))] if items else []

    def can_lose(run: range) -> bool:
        return suffices([items[position] for position in sorted(kept.difference(run))])

    with ThreadPoolExecutor(jobs) as pool:
        while runs:
            batch, runs = runs[:jobs], runs[jobs:]
            verdicts = list(zip(batch, pool.map(can_lose, batch), strict=True))
            spare = [run for run, lost in verdicts if lost]
            if spare:
                kept.difference_update(spare[0])
            # Two runs that can each be spared may not be spared together.
            runs[:0] = spare[1:]
            for run, lost in verdicts:
                if not lost and len(run) > 1:
                    runs += [run[: len(run) // 2], run[len(run) // 2 :]]
    return [items[position] for position in sorted(kept)]

"""The cluster that a config names. Nothing here imports Dask or starts anything."""

from collections.abc import Sequence
from dataclasses import dataclass

from offloadkit.config.checks import strings
from offloadkit.config.origin import Origin
from offloadkit.errors import UsageError


@dataclass(frozen=True)
class Cluster:
    """`source` is a scheduler's address, a Dask cluster, or a function that gives either.

    `jobs` overrides the workers' numbers of threads.
    """

    source: object
    workers: int = 1
    wait: float | None = None
    variables: tuple[str, ...] = ()
    origin: Origin | None = None
    jobs: int | None = None

    @staticmethod
    def parse(
        source: object, workers: int, wait: float | None, variables: Sequence[str]
    ) -> "Cluster":
        if not callable(source):
            check_source(source)
        if not isinstance(workers, int) or workers < 1:
            raise UsageError(f"workers is {workers!r}; give a whole number from 1")
        if wait is not None and not (isinstance(wait, int | float) and wait > 0):
            raise UsageError(f"wait is {wait!r}; give a number of seconds")
        names = tuple(strings("variables", variables))
        return Cluster(source, workers, wait, names, Origin.of_caller())


def check_source(source: object) -> None:
    """Given nothing, Dask would start a cluster of its own."""
    # Asking a cluster itself for its address can raise.
    if not (source.strip() if isinstance(source, str) else "scheduler_address" in dir(source)):
        raise UsageError(
            f"{source!r} is no Dask cluster; give one, a function that returns one, or an address "
            "such as tcp://127.0.0.1:8786"
        )

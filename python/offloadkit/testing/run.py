"""Runs many jobs under one budget of cores, and remembers which of them failed."""

import contextlib
import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import as_completed
from pathlib import Path

from offloadkit.files import holding
from offloadkit.testing.execution import run_job
from offloadkit.testing.job import BAD_STATUSES, Job, Result
from offloadkit.testing.workers import Workers

_POOL_FILE, _LOCK_FILE, _FAILED_FILE = ".pool", ".lock", "failed.json"
# A command that waits for its twin in another cell holds no core, so more tests are under way.
_TESTS_PER_CORE = 4


def run_jobs(
    jobs: Sequence[Job],
    folder: Path,
    cores: int,
    started: Callable[[Job], None],
    finished: Callable[[Result], None],
    wider_hints: Mapping[str, str] | None = None,
) -> list[Result]:
    """The results are in the order of `jobs`. `started` is called on other threads.

    `wider_hints` are for the launchers, from a caller that has more jobs than these.
    """
    hints = {
        "OFFLOADKIT_POOL": str(folder / _POOL_FILE),
        "OFFLOADKIT_JOBS": str(cores),
        "OFFLOADKIT_PEERS": str(len({job.name for job in jobs if not job.verdict})),
        **(wider_hints or {}),
    }

    def run(job: Job) -> Result:
        started(job)
        return Result(job, run_job(job, cores, hints))

    with locked(folder), Workers(cores * _TESTS_PER_CORE) as executor:
        try:
            futures = [executor.submit(run, job) for job in jobs]
            for future in as_completed(futures):
                finished(future.result())
        except BaseException:
            executor.stop()
            raise
        results = [future.result() for future in futures]
        remember(folder, results)
    return results


def last_failures(folder: Path) -> set[tuple[str, str]]:
    """The name and cell of each test that did not go as expected the last time that it ran."""
    try:
        return {(name, cell) for name, cell in json.loads((folder / _FAILED_FILE).read_bytes())}
    except (FileNotFoundError, ValueError):
        return set()


def remember(folder: Path, results: Sequence[Result]) -> None:
    statuses = {(result.job.name, result.job.cell): result.verdict.status for result in results}
    failed = last_failures(folder) - statuses.keys()
    failed |= {key for key, status in statuses.items() if status in BAD_STATUSES}
    (folder / _FAILED_FILE).write_text(json.dumps(sorted(failed)), encoding="utf-8")


def locked(folder: Path) -> contextlib.AbstractContextManager[None]:
    folder.mkdir(parents=True, exist_ok=True)
    return holding(folder / _LOCK_FILE, f"other tests are running in {folder}; use --build-dir")

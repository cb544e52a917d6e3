"""Gives each free worker its next shard until none is left, and outlasts workers that die."""

import contextlib
import functools
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from offloadkit import _core, sharing
from offloadkit.cluster.connection import Connection, Lost, Refused, Worker
from offloadkit.cluster.crew import Crew
from offloadkit.cluster.desk import Desk
from offloadkit.cluster.request import Variables
from offloadkit.cluster.survey import Survey
from offloadkit.config.cluster import Cluster
from offloadkit.errors import UsageError

_MOST_LOSSES = 3
_SECONDS_TO_STOP = 20


class Shard(Protocol):
    """One attempt at some cells or tests."""

    @property
    def names(self) -> Sequence[str]: ...
    @property
    def function(self) -> Callable[[Desk, int], object]:
        """Runs on the worker, with a number of cores."""

    def hear(self, event: Any) -> None: ...
    def finish(self, desk: Desk, answer: Any) -> None:
        """Raises Refused if the answer cannot stand."""

    def abandon(self, desk: Desk) -> None:
        """Keeps what was done, and puts the rest back."""


class Work(Protocol):
    def waiting(self) -> Sequence[str]:
        """The names of what no worker has taken."""

    def take(self, worker: Worker, crew: Crew) -> Shard | None: ...


@dataclass(frozen=True)
class _Attempt:
    shard: Shard
    desk: Desk
    future: Any


def dispatch(cluster: Cluster, work: Work, folder: Path, survey: Callable[[Path], Survey]) -> None:
    """The caller holds the lock of `folder`."""
    # Each shard's process imports this module, and would spend most of its start-up on Dask.
    from offloadkit.cluster.opening import connect

    for desk in Desk.all_in(folder):
        # The shard of a client that was killed may still be writing the outputs.
        _vacate(desk, time.monotonic() + _SECONDS_TO_STOP)
        desk.remove()
    with connect(cluster) as connection, contextlib.ExitStack() as stack:
        stack.callback((front := Desk.create(folder)).remove)
        variables = Variables(cluster.variables)
        crew = Crew(connection, survey(front.folder), variables)
        dispatcher = _Dispatcher(connection, crew, work, folder, variables, cluster.jobs)
        stack.callback(dispatcher.stop)
        dispatcher.run(cluster.workers)


class _Dispatcher:
    def __init__(
        self,
        connection: Connection,
        crew: Crew,
        work: Work,
        folder: Path,
        variables: Variables,
        jobs: int | None,
    ) -> None:
        self._connection, self._crew, self._work = connection, crew, work
        self._folder, self._variables, self._jobs = folder, variables, jobs
        self._attempts: dict[Worker, _Attempt] = {}
        self._losses = Counter[str]()
        self._woken = threading.Event()
        self._demand = connection.ask_for_workers()

    def run(self, least_workers: int) -> None:
        begun, last_busy = False, time.monotonic()
        while True:
            self._woken.clear()
            self._crew.update()
            for worker in [*self._attempts]:
                self._follow(worker)
                last_busy = time.monotonic()
            if begun := begun or self._crew.is_assembled(least_workers):
                for worker in [w for w in self._crew.admitted if w not in self._attempts]:
                    self._employ(worker)
            if not self._attempts:
                if begun and not self._work.waiting():
                    return
                idle = time.monotonic() - last_busy
                if idle > self._connection.wait or self._crew.is_hopeless:
                    raise self._shortage(begun, least_workers)
            self._woken.wait(0.1 if begun else 0.02)

    def stop(self) -> None:
        """Returns when the compilers of every attempt are gone."""
        for attempt in self._attempts.values():
            attempt.future.release()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for worker, attempt in self._attempts.items():
            if attempt.desk.vacate(deadline):
                attempt.shard.abandon(attempt.desk)
                attempt.desk.remove()
            else:
                print(f"offloadkit: worker {worker} has not stopped yet", file=sys.stderr)

    def _employ(self, worker: Worker) -> None:
        if not (shard := self._work.take(worker, self._crew)):
            return
        desk = Desk.create(self._folder)
        cores = self._jobs or self._crew.cores_of(worker)
        function = functools.partial(
            _work_at, desk, shard.function, self._crew.admitted[worker].cores, cores
        )
        future = self._connection.submit(self._variables.request(function), worker)
        future.add_done_callback(lambda _: self._woken.set())
        self._attempts[worker] = _Attempt(shard, desk, future)

    def _follow(self, worker: Worker) -> None:
        attempt = self._attempts[worker]
        shard, desk, done = attempt.shard, attempt.desk, attempt.future.done()
        for event in desk.news():
            shard.hear(event)
        if not done and worker in self._crew.admitted:
            return
        try:
            if not done:
                raise Lost
            shard.finish(desk, self._connection.answer(attempt.future))
        except (Lost, Refused) as fault:
            attempt.future.release()
            _vacate(desk, time.monotonic() + _SECONDS_TO_STOP)
            for event in desk.news():
                shard.hear(event)
            shard.abandon(desk)
            if isinstance(fault, Refused):
                self._crew.refuse(worker, str(fault))
            else:
                self._count_loss(worker, shard)
        del self._attempts[worker]
        desk.remove()

    def _count_loss(self, worker: Worker, shard: Shard) -> None:
        self._losses.update(shard.names)
        if cursed := [name for name in shard.names if self._losses[name] > _MOST_LOSSES]:
            raise UsageError(
                f"workers died {_MOST_LOSSES + 1} times on {_some(cursed)}, the last being "
                f"{worker}; look at their limits of memory and time"
            )
        # Asked anew, since it may be on its way out, or be a successor at the same address.
        self._crew.admitted.pop(worker, None)
        print(f"offloadkit: lost worker {worker}; its work is handed on", file=sys.stderr)

    def _shortage(self, begun: bool, least_workers: int) -> UsageError:
        lack = "no usable worker"
        if begun:
            lack += f" for {_some(self._work.waiting())}"
        elif self._crew.admitted:
            lack = f"fewer than {least_workers} usable workers"
        cause = (
            f"the scheduler at {self._connection.address} has had {lack} in "
            f"{self._connection.wait:g} s; start some, or allow more time with --worker-wait"
        )
        if self._crew.is_hopeless:
            cause = "no worker of the cluster is usable; give them what docs/clusters.md lists"
        return UsageError("\n  ".join([cause, *self._crew.describe()]))


def _work_at(desk: Desk, function: Callable[[Desk, int], object], cores: str, count: int) -> object:
    """Runs on a worker. Those that have the same cores draw on one pool."""
    os.environ["OFFLOADKIT_POOL"] = str(_core.users_folder() / f"pool-{cores}")
    with desk.occupied(), sharing.as_one_build():
        return function(desk, count)


def _vacate(desk: Desk, deadline: float) -> None:
    """Two processes must never write the same outputs."""
    if not desk.vacate(deadline):
        raise UsageError(
            f"a worker that cannot be reached is still at work in {desk.folder.parents[1]}; stop "
            "it, or use --build-dir"
        )


def _some(names: Sequence[str]) -> str:
    return names[0] + (f" and {len(names) - 1:,} more" if len(names) > 1 else "")

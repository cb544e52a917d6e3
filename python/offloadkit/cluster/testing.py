"""Tests on a cluster: each shard is a local run of some jobs.

What a test comes to in a cell depends on the devices, so the client expands the tests once for each
kind of worker, and a job goes only to workers on which it gets as far as it can on any.
"""

import functools
import math
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol, TypeAlias

from offloadkit.cluster.connection import Worker
from offloadkit.cluster.crew import Crew
from offloadkit.cluster.desk import Desk
from offloadkit.cluster.dispatch import dispatch
from offloadkit.cluster.request import Variables
from offloadkit.cluster.survey import Survey, drivers_of, paths_in
from offloadkit.config.cluster import Cluster
from offloadkit.testing import run, tools
from offloadkit.testing.devices import Device
from offloadkit.testing.discovery import inherited_variables
from offloadkit.testing.job import Job, Result, Verdict
from offloadkit.testing.options import Options
from offloadkit.toolchains import Toolchain

_Key: TypeAlias = tuple[str, str]
_Kind: TypeAlias = tuple[tuple[Toolchain, tuple[Device, ...]], ...]
_Reach: TypeAlias = tuple[int, int, int, list[list[str]]]
_LEAST_JOBS_PER_THREAD = 2


class Listener(Protocol):
    def started(self, job: Job) -> None: ...
    def finished(self, result: Result) -> None: ...


def run_jobs_on(
    cluster: Cluster,
    jobs: Sequence[Job],
    options: Options,
    expand: Callable[[Options], Sequence[Job]],
    listener: Listener,
) -> list[Result]:
    """Does what `run_jobs` does with `jobs`, as `expand` gives them for the workers' devices."""
    cluster = replace(
        cluster, variables=(*cluster.variables, *options.listed("extra_system_environment"))
    )
    work = _Testing(options, expand, Variables(cluster.variables), listener)
    with run.locked(options.folder):
        dispatch(cluster, work, options.folder, functools.partial(_survey, options, jobs))
        results = [work.results[key] for key in work.best]
        run.remember(options.folder, results)
    return results


def _survey(options: Options, jobs: Sequence[Job], desk_folder: Path) -> Survey:
    project, cells = options.project, options.cells
    flags = {f for c in cells for f in tools.compiler_flags(project, c, with_mode=False)}
    flags |= {flag for cell in cells for flag in tools.linker_flags(project, cell)}
    files = [*{str(job.source): None for job in jobs}, options.launcher, str(tools.LIBEXEC)]
    files += paths_in(sorted(flags), str(project.folder))
    toolchains = [*dict.fromkeys(cell.toolchain for cell in cells)]
    # A machine that only runs needs the runtime, but neither CUDA nor ROCm nor ocloc.
    drivers = [] if options.phase == "run-only" else drivers_of(cells, flags)
    files += (str(toolchain.compiler) for toolchain in toolchains)
    return Survey(desk_folder, drivers, files, [] if options.phase == "build-only" else toolchains)


def _reach(job: Job) -> _Reach:
    """Orders the forms of one job: that which runs, on the most GPUs, on the most devices."""
    devices = {device for line in job.lines for device in line.devices}
    progress = 1 if job.verdict else 0 if job.no_device else 2
    gpus = sum(device.kind == "gpu" for device in devices)
    return progress, gpus, len(devices), sorted(sorted(device.features) for device in devices)


class _Testing:
    """`best` has the greatest reach of each job on any worker so far, even one that is gone."""

    def __init__(
        self,
        options: Options,
        expand: Callable[[Options], Sequence[Job]],
        variables: Variables,
        listener: Listener,
    ) -> None:
        self._options, self._expand, self._variables = options, expand, variables
        self._forms: dict[_Kind, dict[_Key, Job]] = {}
        self._fit: dict[_Kind, set[_Key]] = {}
        self.listener = listener
        self.best: dict[_Key, _Reach] = {}
        self.queue: dict[_Key, None] = {}
        self.results: dict[_Key, Result] = {}

    def waiting(self) -> list[str]:
        return [*map(_title, self.queue)]

    def take(self, worker: Worker, crew: Crew) -> "_Shard | None":
        kinds = {each: tuple(answer.devices.items()) for each, answer in crew.admitted.items()}
        for kind in kinds.values():
            if kind not in self._forms:
                self._learn(kind)
        forms, fit = self._forms[kinds[worker]], self._fit[kinds[worker]]
        if not (keys := [key for key in self.queue if key in fit]):
            return None
        # A worker with a rare device first takes what only it can run.
        takers = {key: sum(key in each for each in self._fit.values()) for key in keys}
        keys.sort(key=takers.__getitem__)
        # Shards shrink with the queue, so that all workers end together.
        share = math.ceil(len(keys) / (2 * crew.expected))
        even = math.ceil(len(keys) / len(kinds))
        keys = keys[: max(share, min(even, _LEAST_JOBS_PER_THREAD * worker.threads))]
        for key in keys:
            del self.queue[key]
        peers = len({name for name, _ in forms})
        return _Shard(self, [forms[key] for key in keys], self._variables, peers)

    def _learn(self, kind: _Kind) -> None:
        jobs = self._expand(replace(self._options, devices=dict(kind)))
        self._forms[kind] = {(job.name, job.cell): job for job in jobs}
        self.queue |= {key: None for key in self._forms[kind] if key not in self.best}
        reaches = {
            each: {key: _reach(job) for key, job in forms.items()}
            for each, forms in self._forms.items()
        }
        for key in self._forms[kind]:
            self.best[key] = max(each[key] for each in reaches.values() if key in each)
        self._fit = {
            each: {key for key, reach in own.items() if reach == self.best[key]}
            for each, own in reaches.items()
        }


class _Shard:
    def __init__(
        self, work: _Testing, jobs: Sequence[Job], variables: Variables, peers: int
    ) -> None:
        self._work, self._left = work, {(job.name, job.cell): job for job in jobs}
        own = {k: v for k, v in inherited_variables().items() if not variables.travels(k)}
        sent = [replace(job, env=_without(own, job.env)) for job in jobs]
        self.function = functools.partial(_run, sent, peers)

    @property
    def names(self) -> list[str]:
        return [*map(_title, self._left)]

    def hear(self, event: tuple[_Key, Verdict | None]) -> None:
        key, verdict = event
        if verdict is None:
            self._work.listener.started(self._left[key])
        else:
            self._work.results[key] = Result(self._left.pop(key), verdict)
            self._work.listener.finished(self._work.results[key])

    def finish(self, desk: Desk, answer: Sequence[tuple[_Key, Verdict]]) -> None:
        for key, verdict in answer:
            if key in self._left:
                self.hear((key, verdict))

    def abandon(self, desk: Desk) -> None:
        self._work.queue = dict.fromkeys(self._left) | self._work.queue


def _title(key: _Key) -> str:
    return "{} [{}]".format(*key)


def _without(own: Mapping[str, str], env: Mapping[str, str]) -> dict[str, str]:
    """Leaves out what a job merely inherited from this machine. A worker has its own."""
    return {k: v for k, v in env.items() if own.get(k) != v}


def _run(jobs: Sequence[Job], peers: int, desk: Desk, cores: int) -> list[tuple[_Key, Verdict]]:
    """Runs on a worker."""
    own = inherited_variables()
    telling = threading.Lock()

    def tell(job: Job, verdict: Verdict | None = None) -> None:
        with telling:
            desk.tell(((job.name, job.cell), verdict))

    results = run.run_jobs(
        [replace(job, env=own | dict(job.env)) for job in jobs],
        desk.folder,
        cores,
        tell,
        lambda result: tell(result.job, result.verdict),
        {"OFFLOADKIT_POOL": os.environ["OFFLOADKIT_POOL"], "OFFLOADKIT_PEERS": str(peers)},
    )
    return [((result.job.name, result.job.cell), result.verdict) for result in results]

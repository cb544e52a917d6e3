"""A build on a cluster: each shard is a local build of some cells, with its state at a desk.

The client holds the build folder's lock meanwhile, and takes over what each desk has learnt of the
outputs, so the folder ends up as a local build would leave it.
"""

import fcntl
import functools
import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from offloadkit import _core
from offloadkit.build import BuildResult, CellGraph, CellResult, Listener, Step, folder, run_build
from offloadkit.build.image_check import adopt_stamps
from offloadkit.build.shards import make_shards
from offloadkit.cluster.connection import Refused, Worker
from offloadkit.cluster.crew import Crew
from offloadkit.cluster.desk import Desk
from offloadkit.cluster.dispatch import dispatch
from offloadkit.cluster.survey import Survey, drivers_of, paths_in
from offloadkit.config.cluster import Cluster
from offloadkit.config.project import ExpectedFailure

# More shards than workers even out the load and leave some for latecomers, but a small shard
# cannot keep a worker's cores busy.
_MOST_SHARDS_PER_WORKER, _STEPS_PER_CORE = 4, 8
# Machines of one site differ in these, and in the patch level of their libraries.
_MACHINES_VARIABLE = re.compile(r"HOME|HOSTNAME|TE?MP|(XDG|HWLOC|TBB|KMP|(SYCL|DPCPP)_CPU)_.*")
_SYSTEM_FILE = re.compile(r"/etc/.*|(/usr)?/lib(32|64)?/(.*/)?[^/]*\.so[.\d]*")


@dataclass(frozen=True)
class Order:
    """What all shards have in common. `settings` takes the number of `jobs`."""

    expectations: Sequence[ExpectedFailure]
    folder: Path
    settings: Callable[..., _core.Settings]
    verify: bool


def build_on(
    cluster: Cluster,
    graphs: Sequence[CellGraph],
    order: Order,
    jobs: int | None,
    listener: Listener,
) -> BuildResult:
    """Does what `run_build` does."""
    start = time.monotonic()
    folder.prepare(order.folder, graphs)
    with (order.folder / ".offloadkit-lock").open("ab") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 1)
        work = _Building(graphs, order, listener)
        try:
            dispatch(cluster, work, order.folder, functools.partial(_survey, graphs), jobs)
        finally:
            work.receipts.save()
        cells = [work.result_of(graph) for graph in graphs]
        result = BuildResult(cells, time.monotonic() - start)
        folder.record(order.folder, result, work.interrupted)
    return result


def _survey(graphs: Sequence[CellGraph], desk_folder: Path) -> Survey:
    steps = [step for graph in graphs for step in graph.steps]
    words = {word for step in steps for word in step.argv} - {step.output for step in steps}
    drivers = drivers_of((graph.cell for graph in graphs if graph.steps), words)
    cwd = str(graphs[0].cwd)
    return Survey(desk_folder, drivers, [cwd, *paths_in(sorted(words), cwd)])


class _Building:
    """`heard` has the record of each step that ran, and `interrupted` those of lost attempts."""

    def __init__(self, graphs: Sequence[CellGraph], order: Order, listener: Listener) -> None:
        self.order, self.listener, self.start = order, listener, time.time()
        self.receipts = _core.Receipts(order.folder)
        self.heard: dict[str, _core.Record] = {}
        self.interrupted: set[str] = set()
        self.results: dict[str, CellResult] = {}
        self.queue: deque[Sequence[CellGraph]] = deque([graphs])
        self._divided = False

    def waiting(self) -> list[str]:
        return [graph.cell.id for graphs in self.queue for graph in graphs]

    def take(self, worker: Worker, crew: Crew) -> "_Shard | None":
        if not self._divided:
            self._divided = True
            self.queue += _divide(self.queue.pop(), crew)
        return _Shard(self, self.queue.popleft()) if self.queue else None

    def result_of(self, graph: CellGraph) -> CellResult:
        """What a lost worker finished was up to date for the next one, but this build made it."""
        cell = self.results[graph.cell.id]
        records = [
            record and self.heard.get(step.output, record)
            for step, record in zip(graph.steps, cell.records, strict=True)
        ]
        return replace(cell, graph=graph, records=records)


def _divide(graphs: Sequence[CellGraph], crew: Crew) -> list[list[CellGraph]]:
    """The largest shards come first."""
    workers = crew.expected
    threads = max(worker.threads for worker in crew.admitted)
    affordable = sum(len(graph.steps) for graph in graphs) // (_STEPS_PER_CORE * threads)
    count = max(workers, min(affordable, _MOST_SHARDS_PER_WORKER * workers))
    by_id = {graph.cell.id: graph for graph in graphs}
    sizes = {name: float(len(graph.steps)) for name, graph in by_id.items()}
    shards = make_shards([graph.cell for graph in graphs], count, sizes)
    shards.sort(key=lambda cells: -sum(sizes[cell.id] for cell in cells))
    return [[by_id[cell.id] for cell in cells] for cells in shards]


class _Shard:
    def __init__(self, work: _Building, graphs: Sequence[CellGraph]) -> None:
        self._work, self._graphs = work, graphs
        self._steps = {step.output: (graph, step) for graph in graphs for step in graph.steps}
        self.names = [graph.cell.id for graph in graphs]
        self.function = functools.partial(_build, graphs, work.order)

    def hear(self, event: tuple[str, _core.Record | None]) -> None:
        output, record = event
        work = self._work
        if output not in work.heard:
            if record is None:
                work.listener.started(*self._steps[output])
            else:
                work.listener.finished(*self._steps[output], record)
        if record:
            work.heard[output] = record

    def finish(self, desk: Desk, answer: BuildResult) -> None:
        receipts = _core.Receipts(desk.folder)
        for cell in answer.cells:
            if reason := next(_departures(cell, receipts, self._work.start), None):
                raise Refused(reason)
        self._work.results |= {cell.graph.cell.id: cell for cell in answer.cells}
        self._work.receipts.adopt(receipts, [*self._steps])
        adopt_stamps(self._work.order.folder, desk.folder, self._steps)

    def abandon(self, desk: Desk) -> None:
        work = self._work
        work.receipts.adopt(_core.Receipts(desk.folder), [*self._steps])
        work.receipts.save()
        work.interrupted |= work.heard.keys() & self._steps.keys()
        work.queue.appendleft(self._graphs)


def _departures(cell: CellResult, receipts: _core.Receipts, start: float) -> Iterator[str]:
    """Where the tools on the worker read something else than they would have read here."""
    graph = cell.graph
    made = [step.output for step, record in cell.attempted if record.ok]
    for kind, name in receipts.departures(made, str(graph.cwd), graph.env, str(graph.folder)):
        path = graph.cwd / name
        if kind == "variable":
            if not _MACHINES_VARIABLE.fullmatch(name):
                yield f"its tools read ${name}, which differs there; add --worker-env {name}"
        elif path.is_relative_to(graph.cwd) or (
            kind == "content" and not _SYSTEM_FILE.fullmatch(name)
        ):
            # What the user has saved since the start is the next build's business.
            witness = next(each for each in (path, *path.parents) if each.exists())
            if witness.stat().st_ctime < start:
                yield f"{path} {'differs there' if kind == 'content' else 'is on one side only'}"


@dataclass(frozen=True)
class _Teller:
    desk: Desk

    def started(self, graph: CellGraph, step: Step) -> None:
        self.desk.tell((step.output, None))

    def finished(self, graph: CellGraph, step: Step, record: _core.Record) -> None:
        self.desk.tell((step.output, record))


def _build(graphs: Sequence[CellGraph], order: Order, desk: Desk, cores: int) -> BuildResult:
    """Runs on a worker."""
    receipts = _core.Receipts(desk.folder)
    outputs = [step.output for graph in graphs for step in graph.steps]
    receipts.adopt(_core.Receipts(order.folder), outputs)
    receipts.save()
    adopt_stamps(desk.folder, order.folder, set(outputs))
    settings = order.settings(jobs=cores)
    return run_build(
        graphs, order.expectations, desk.folder, settings, _Teller(desk), verify=order.verify
    )

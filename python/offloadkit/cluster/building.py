"""A build on a cluster: each shard is a local build of some cells, with its state at a desk.

The client holds the build folder's lock meanwhile, and takes over what each desk has learnt of the
outputs, so the folder ends up as a local build would leave it.
"""

import fcntl
import functools
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from offloadkit import _core
from offloadkit.build import BuildResult, CellGraph, CellResult, Step, folder, run_build
from offloadkit.build.image_check import adopt_stamps
from offloadkit.build.shards import make_shards
from offloadkit.cluster import external
from offloadkit.cluster.connection import Refused, Worker
from offloadkit.cluster.crew import Crew
from offloadkit.cluster.departures import departures
from offloadkit.cluster.desk import Desk
from offloadkit.cluster.dispatch import dispatch
from offloadkit.cluster.survey import Survey, drivers_of, paths_in
from offloadkit.config import Project
from offloadkit.config.cluster import Cluster
from offloadkit.config.project import ExpectedFailure
from offloadkit.projects.run import PhaseListener, build_external
from offloadkit.projects.tree import LOCK_FILE

# More shards than workers even out the load and leave some for latecomers, but a small shard
# cannot keep a worker's cores busy.
_MOST_SHARDS_PER_WORKER, _STEPS_PER_CORE = 4, 8
_ENGINES_LOCK_FILE = ".offloadkit-lock"


@dataclass(frozen=True)
class _Order:
    """What all shards have in common. `project` is there only for CMake and Make."""

    expectations: Sequence[ExpectedFailure]
    project: Project | None
    folder: Path
    settings: Callable[..., _core.Settings]
    verify: bool


def build_on(
    cluster: Cluster,
    project: Project,
    graphs: Sequence[CellGraph],
    build_folder: Path,
    settings: Callable[..., _core.Settings],
    listener: PhaseListener,
    *,
    verify: bool = False,
) -> BuildResult:
    """As `run_build` or `build_external`. A worker calls `settings` with its number of `jobs`."""
    start = time.monotonic()
    sent = external.sendable(project, graphs) if project.external else None
    order = _Order(project.expected_failures, sent, build_folder, settings, verify)
    folder.prepare(build_folder, graphs)
    with (build_folder / (LOCK_FILE if sent else _ENGINES_LOCK_FILE)).open("ab") as lock:
        (fcntl.flock if sent else fcntl.lockf)(lock, fcntl.LOCK_EX)
        work = _Building(graphs, order, listener)
        try:
            dispatch(cluster, work, build_folder, functools.partial(_survey, project, graphs))
        finally:
            work.receipts.save()
        result = BuildResult([*map(work.result_of, graphs)], time.monotonic() - start)
        folder.record(build_folder, result, work.interrupted)
    return result


def _survey(project: Project, graphs: Sequence[CellGraph], desk_folder: Path) -> Survey:
    steps = [step for graph in graphs for step in graph.steps]
    words = {word for step in steps for word in step.argv} - {step.output for step in steps}
    drivers = drivers_of((graph.cell for graph in graphs if not graph.obstacle), words)
    cwd = str(project.folder)
    files = external.sources(project) if project.external else paths_in(sorted(words), cwd)
    return Survey(desk_folder, drivers, [cwd, *files])


class _Building:
    """`heard` has the record of each step that ran, and `interrupted` those of lost attempts."""

    def __init__(self, graphs: Sequence[CellGraph], order: _Order, listener: PhaseListener) -> None:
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
            for step, record in zip(cell.graph.steps, cell.records, strict=True)
        ]
        return replace(cell, records=records)


def _divide(graphs: Sequence[CellGraph], crew: Crew) -> list[list[CellGraph]]:
    """The largest shards come first."""
    worthwhile = _STEPS_PER_CORE * max(worker.threads for worker in crew.admitted)
    by_id = {graph.cell.id: graph for graph in graphs}
    # The steps of a CMake or Make project are not known yet.
    sizes = {name: 0 if g.obstacle else len(g.steps) or worthwhile for name, g in by_id.items()}
    count = min(sum(sizes.values()) // worthwhile, _MOST_SHARDS_PER_WORKER * crew.expected)
    shards = make_shards([graph.cell for graph in graphs], max(count, crew.expected), sizes)
    shards.sort(key=lambda cells: -sum(sizes[cell.id] for cell in cells))
    return [[by_id[cell.id] for cell in cells] for cells in shards]


class _Shard:
    def __init__(self, work: _Building, graphs: Sequence[CellGraph]) -> None:
        self._work, self._graphs = work, {graph.cell.id: graph for graph in graphs}
        self._outputs = [step.output for graph in graphs for step in graph.steps]
        self.names = [*self._graphs]
        self.function = functools.partial(_build, graphs, work.order)

    def hear(self, event: tuple[str, Step, _core.Record | float | None]) -> None:
        name, step, end = event
        graph, listener, heard = self._graphs[name], self._work.listener, self._work.heard
        if isinstance(end, _core.Record):
            if step.output not in heard:
                listener.finished(graph, step, end)
            heard[step.output] = end
        elif end is not None:
            listener.ended(graph, step, end)
        elif step.output not in heard:
            listener.started(graph, step)

    def finish(self, desk: Desk, answer: BuildResult) -> None:
        work, receipts = self._work, _core.Receipts(desk.folder)
        for cell in answer.cells:
            if reason := next(departures(cell, receipts, work.start), None):
                raise Refused(reason)
        work.results |= {cell.graph.cell.id: cell for cell in answer.cells}
        work.receipts.adopt(receipts, self._outputs)
        made = {output for cell in answer.cells for output in cell.outputs}
        adopt_stamps(work.order.folder, desk.folder, made)

    def abandon(self, desk: Desk) -> None:
        work = self._work
        work.receipts.adopt(_core.Receipts(desk.folder), self._outputs)
        work.receipts.save()
        work.interrupted |= work.heard.keys() & self._outputs
        work.queue.appendleft([*self._graphs.values()])


@dataclass(frozen=True)
class _Teller:
    desk: Desk

    def started(self, graph: CellGraph, step: Step) -> None:
        self.desk.tell((graph.cell.id, step, None))

    def finished(self, graph: CellGraph, step: Step, record: _core.Record) -> None:
        self.desk.tell((graph.cell.id, step, record))

    def ended(self, graph: CellGraph, step: Step, seconds: float) -> None:
        self.desk.tell((graph.cell.id, step, seconds))


def _build(graphs: Sequence[CellGraph], order: _Order, desk: Desk, cores: int) -> BuildResult:
    """Runs on a worker."""
    rest = desk.folder, order.settings(jobs=cores), _Teller(desk)
    if order.project:
        return build_external(order.project, graphs, *rest, verify=order.verify)
    outputs = [step.output for graph in graphs for step in graph.steps]
    receipts = _core.Receipts(desk.folder)
    receipts.adopt(_core.Receipts(order.folder), outputs)
    receipts.save()
    adopt_stamps(desk.folder, order.folder, set(outputs))
    return run_build(graphs, order.expectations, *rest, verify=order.verify)

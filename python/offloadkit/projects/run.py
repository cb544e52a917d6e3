"""Builds a CMake or Make project in all cells at once, under one budget of cores."""

import contextlib
import fcntl
import math
import os
import re
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed
from pathlib import Path
from typing import Protocol

from offloadkit import _core
from offloadkit.build import BuildResult, CellGraph, Listener, Step, folder
from offloadkit.build.run import conclude
from offloadkit.config import Project
from offloadkit.errors import UsageError
from offloadkit.projects.cell_build import Built, CellBuild, Run
from offloadkit.projects.detection import Detection
from offloadkit.projects.site import Compilers, Flags, Site
from offloadkit.projects.tools import CMake, Make
from offloadkit.projects.tree import LOCK_FILE, Tree
from offloadkit.testing.workers import Workers
from offloadkit.toolchains.stand_in import find_launcher

# A command that waits for its twin in another cell holds no core, so more are under way.
_COMMANDS_PER_CORE = 4
_MOST_CELLS_AT_ONCE = 64
_SPLITS_A_RECIPE = re.compile(r"""[\s$`'"\\;&|<>()]""")
_NOT_INHERITED = ("MAKEFLAGS", "MFLAGS", "GNUMAKEFLAGS", "MAKELEVEL", "OFFLOADKIT_RECORDS")


class PhaseListener(Listener, Protocol):
    """Also hears when a run of CMake or of the build tool ends."""

    def ended(self, graph: CellGraph, step: Step, seconds: float) -> None: ...


def build_external(
    project: Project,
    graphs: Sequence[CellGraph],
    build_folder: Path,
    settings: _core.Settings,
    listener: PhaseListener,
    *,
    verify: bool = False,
) -> BuildResult:
    """As `run_build`, for graphs whose steps are known only once the project's tool has run."""
    start, external = time.monotonic(), project.external
    assert external
    if external.tool == "make" and (special := _SPLITS_A_RECIPE.search(str(build_folder))):
        raise UsageError(
            f"Make pastes paths into commands unquoted, and {build_folder} has {special[0]!r} in "
            "it; name another folder with --build-dir"
        )
    launcher, buildable = find_launcher(), [graph for graph in graphs if not graph.obstacle]
    at_once = min(len(buildable), _MOST_CELLS_AT_ONCE) or 1
    share = math.ceil(_COMMANDS_PER_CORE * settings.jobs / at_once)
    build_folder.mkdir(parents=True, exist_ok=True)
    with (build_folder / LOCK_FILE).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        tree = Tree.read(external.source)
        tool = CMake(external, tree) if external.tool == "cmake" else Make(external, tree)
        phases = _Phases(listener, settings.jobs)
        env = _environment(settings, build_folder, peers=tree.units)
        detection = Detection(tool) if isinstance(tool, CMake) and at_once > 1 else None
        run = Run(
            tool, detection, env, min(max(share, 2), 2 * settings.jobs), lock.fileno(), phases.phase
        )
        copied = tree.root if tool.copies else None
        builds = [
            CellBuild(
                Compilers(
                    g, Site(g.folder), Flags.of(project, g), launcher, copied, settings.exact
                ),
                run,
            )
            for g in buildable
        ]
        built = {each.graph.cell.id: each for each in phases.run_all(builds, at_once)}
        cells = [built.get(graph.cell.id) or Built(graph, [], [], frozenset()) for graph in graphs]
        folder.prepare(build_folder, [cell.graph for cell in cells])
        return conclude(
            [(cell.graph, cell.records, cell.faults) for cell in cells],
            project.expected_failures,
            build_folder,
            settings,
            {output for cell in cells for output in cell.ran},
            start,
            verify=verify,
        )


def _environment(settings: _core.Settings, build_folder: Path, peers: int) -> dict[str, str]:
    pool = os.environ.get("OFFLOADKIT_POOL") or str(build_folder / ".offloadkit-pool")
    return {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED} | {
        "OFFLOADKIT_POOL": pool,
        "OFFLOADKIT_JOBS": str(settings.jobs),
        "OFFLOADKIT_PEERS": str(max(peers, 1)),
        "OFFLOADKIT_NO_CACHE": str(int(not settings.cache)),
        "OFFLOADKIT_EXACT": str(int(settings.exact)),
        "OFFLOADKIT_TIME_LIMIT": str(settings.time_limit),
        # A hit in a cache that the project puts in front of ours would leave no record.
        "CCACHE_DISABLE": "1",
    }


class _Phases:
    """Runs the cells on threads, and lets one of them at a time speak to the listener."""

    def __init__(self, listener: PhaseListener, cores: int) -> None:
        self._listener = listener
        self._speaking = threading.Lock()
        self._configuring = threading.Semaphore(2 * cores)
        self._stopping = threading.Event()

    @contextlib.contextmanager
    def phase(self, graph: CellGraph, step: Step) -> Iterator[None]:
        """Raises KeyboardInterrupt rather than let a tool that was stopped count as finished."""
        with self._configuring if step.action == "configure" else contextlib.nullcontext():
            self._check()
            start = time.monotonic()
            with self._speaking:
                self._listener.started(graph, step)
            yield
            self._check()
            with self._speaking:
                self._listener.ended(graph, step, time.monotonic() - start)

    def run_all(self, builds: Sequence[CellBuild], at_once: int) -> list[Built]:
        with Workers(at_once) as executor:
            try:
                futures = [executor.submit(build) for build in builds]
                for future in as_completed(futures):
                    self._tell(future.result())
            except BaseException:
                self._stopping.set()
                executor.stop()
                raise
        return [future.result() for future in futures]

    def _tell(self, built: Built) -> None:
        with self._speaking:
            for step, record in zip(built.graph.steps, built.records, strict=True):
                if step.output in built.ran:
                    self._listener.finished(built.graph, step, record)

    def _check(self) -> None:
        if self._stopping.is_set():
            raise KeyboardInterrupt

"""Configures and builds the project in one cell, so that the result is that of a clean build."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from offloadkit import _core
from offloadkit.build.graph import CellGraph, Step
from offloadkit.build.image_check import stamp_of
from offloadkit.build.result import Fault
from offloadkit.files import replace_file
from offloadkit.projects import commands
from offloadkit.projects.detection import Detection
from offloadkit.projects.site import Compilers
from offloadkit.projects.tools import CMake, Make
from offloadkit.projects.tree import STATE_FILE, is_code, remove

# What tells one shell, terminal or run of CI from another, and steers no build.
_VOLATILE = re.compile(
    r"_|PWD|OLDPWD|SHLVL|LINES|COLUMNS|DISPLAY|WINDOWID|STY|COLORFGBG|LS_?COLORS|(NO|FORCE)_COLOR|"
    r"(OFFLOADKIT|SSH|TMUX|XDG|DBUS|GPG|VSCODE|PYTEST|GITHUB|RUNNER|ACTIONS|CI|SLURMD?|CLICOLOR|"
    r"(COLOR|X|I|WEZ)?TERM(INFO|CAP)?|(GNOME|LC)_TERMINAL)(_\w*)?"
)


@dataclass(frozen=True)
class Run:
    """What the cells of one build share.

    `env` is the environment with the launchers' settings. `phase` gives a context for each run of
    a tool. The tools inherit `lock`, so that they keep the folder locked if they outlive us.
    """

    tool: CMake | Make
    detection: Detection | None
    env: Mapping[str, str]
    jobs: int
    lock: int
    phase: Callable[[CellGraph, Step], AbstractContextManager[None]]


class Built(NamedTuple):
    """`graph` has the commands that were recorded. `ran` has the outputs of this build's."""

    graph: CellGraph
    records: Sequence[_core.Record]
    faults: Sequence[Fault]
    ran: frozenset[str]


@dataclass(frozen=True)
class _State:
    """A new `setup` empties the cell's folders. A new `outline` is the tool's to answer.

    `owed` has the stale outputs that were removed, and that the tool has yet to make again.
    """

    setup: str = ""
    outline: str = ""
    copied: Mapping[str, str] = field(default_factory=dict)
    owed: Sequence[str] = ()


class _Ending(NamedTuple):
    step: Step
    status: int
    output: str


class CellBuild:
    def __init__(self, compilers: Compilers, run: Run) -> None:
        """Calls the config's functions, so that a fault in them shows before anything runs."""
        self._compilers, self._run, self._tool = compilers, run, run.tool
        self._graph, self._site, self._cell = compilers.graph, compilers.site, compilers.cell
        self._folder = run.tool.folder(self._site)
        self._state, self._copy_edited = _State(), False
        cell, external = self._cell, run.tool.external
        self._options = run.tool.defaults(cell, compilers.flags) | external.options(cell)
        names = {"CXX": str(cell.cxx), "CC": str(cell.cc)}
        names[f"{cell.language.upper()}CXX"] = str(cell.compiler)
        self._env = {**run.env, **names, **external.env(cell), **self._graph.env}
        # A project may name its compiler bare, as in CXX = icpx.
        path = os.pathsep.join([str(cell.cxx.parent), *os.get_exec_path(self._env)])
        self._tools_env = self._env | {"PATH": path}

    def __call__(self) -> Built:
        start = time.time()
        ending = self._prepare()
        if ending and ending.status:
            from offloadkit.projects import faults

            return Built(
                self._graph, [], [*filter(None, [faults.of_tool(*ending, ())])], frozenset()
            )
        ending = self._build()
        # In a copy, dependency files spell a generated header otherwise than its rule does, so the
        # tool may have made it again and left its readers alone.
        if self._copy_edited and not ending.status:
            self._expire()
            ending = self._build()
        # No rule names such an output, so an archive or a program may still hold the old one.
        if self._state.owed and not ending.status:
            self._empty()
            return self()
        built = self._outcome(ending, start)
        # Make keeps what a failed recipe has written, and would take it for finished.
        if isinstance(self._tool, Make) and any(f.failure.stage == "build" for f in built.faults):
            self._save(_State())
        return built

    def _prepare(self) -> _Ending | None:
        """Gives how the configuration ended, if there was one."""
        tool, site = self._tool, self._site
        site.root.mkdir(parents=True, exist_ok=True)
        old = self._load()
        # The records of another launcher may be unreadable, and then none would expire.
        programs = (*tool.programs, str(self._cell.toolchain.compiler), self._compilers.launcher)
        steering = {k: v for k, v in self._env.items() if not _VOLATILE.fullmatch(k)}
        new = _State(
            _digest(
                self._compilers.write(),
                [*map(stamp_of, programs), self._cell.toolchain.version],
                [str(tool.tree.root), str(tool.external.subfolder), tool.external.goals],
            ),
            _digest(self._options, steering, tool.outline),
            tool.tree.files if tool.copies else {},
        )
        outdated = old.outline != new.outline
        if isinstance(tool, CMake):
            outdated = outdated or not (site.build / "CMakeCache.txt").exists()
        # Only Ninja can tell which outputs a change of rules has left behind, or a deletion.
        forgetful = isinstance(tool, Make) or not tool.with_ninja
        deleted = any(is_code(name) and name not in new.copied for name in old.copied)
        anew = old.setup != new.setup or (forgetful and (outdated or deleted))
        if anew or (tool.copies and not site.copy.is_dir()):
            old, outdated = self._empty(), True
        if tool.copies and old.copied != new.copied:
            self._save(_State())
            tool.tree.copy_to(site.copy, old.copied)
        self._state = replace(new, owed=old.owed)
        self._copy_edited = bool(old.copied) and old.copied != new.copied
        if not self._expire() and isinstance(tool, Make):
            self._empty()
            tool.tree.copy_to(site.copy, {})
            self._state = new
        if not (outdated and isinstance(tool, CMake)):
            return None
        self._save(replace(self._state, outline=""))
        return self._configure(tool)

    def _empty(self) -> _State:
        self._save(_State())
        for folder in (self._site.build, self._site.copy, self._site.records):
            remove(folder)
        return _State()

    def _expire(self) -> bool:
        """Removes the outputs that are stale, so that the tool makes them again.

        False if one had been moved away, and may live on under another name.
        """
        all_found, removed = True, []
        while expired := _core.expire_records(self._site.records, self._env):
            for record in expired:
                output = Path(commands.step_of(record, self._folder).output)
                all_found &= output.exists() or not record.ok or record.kind == "plain"
                if output.is_relative_to(self._site.root) and output.exists():
                    output.unlink()
                    removed.append(str(output))
        self._state = replace(self._state, owed=[*self._state.owed, *removed])
        return all_found

    def _configure(self, tool: CMake) -> _Ending:
        site = self._site
        offloaded_all = site.offload_all.exists()
        site.offload_all.unlink(missing_ok=True)
        site.build.mkdir(exist_ok=True)
        tool.forget_answers(site)
        if self._run.detection:
            self._run.detection.seed(self._compilers, self._options, self._tools_env)
        argv = tool.configure_command(tool.source(site), site.build, self._options)
        ending = self._call("configure", argv)
        if ending.status:
            if offloaded_all:
                site.offload_all.touch()
            return ending
        # A project that never asks for offloading leaves that to whoever configures it.
        asking = ("-fsycl", str(self._cell.compiler))
        asks = any(word in line for line in tool.compile_lines(site) for word in asking)
        if self._cell.language == "sycl" and not asks:
            site.offload_all.touch()
        if earlier := _core.read_records(site.records):
            if offloaded_all != site.offload_all.exists():
                for record in earlier:
                    if Path(output := commands.step_of(record, site.build).output).is_relative_to(
                        site.root
                    ):
                        remove(Path(output))
            subprocess.run(
                [tool.programs[1], "-t", "cleandead"], cwd=site.build, capture_output=True
            )
        return ending

    def _build(self) -> _Ending:
        # Make takes any file for finished, where Ninja keeps a log.
        safe = isinstance(self._tool, CMake) and self._tool.with_ninja
        self._save(self._state if safe else _State())
        argv = self._tool.build_command(self._options, self._run.jobs)
        ending = self._call("build", argv, OFFLOADKIT_RECORDS=str(self._site.records))
        owed = [output for output in self._state.owed if not Path(output).exists()]
        self._state = replace(self._state, owed=owed)
        if ending.status >= 0:
            self._save(self._state)
        return ending

    def _call(self, action: Literal["configure", "build"], argv: list[str], **more: str) -> _Ending:
        log, cwd = self._site.root / f"{action}.log", str(self._folder)
        step = Step(action, self._tool.tree.root.name, tuple(argv), str(log), cwd=cwd)
        with self._run.phase(self._graph, step), log.open("wb") as file:
            status = subprocess.call(
                argv,
                cwd=cwd,
                env={**self._tools_env, "PWD": cwd, **more},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                pass_fds=[self._run.lock],
            )
        return _Ending(step, status, log.read_text(errors="replace"))

    def _outcome(self, ending: _Ending, start: float) -> Built:
        pairs = [
            (commands.step_of(record, self._folder), record)
            for record in _core.read_records(self._site.records, start)
        ]
        offloading = [step for step, _ in pairs if commands.offloads(step, self._cell.language)]
        # What is gone was a temporary file or a dropped target, and a tool may ignore a failure.
        pairs = [
            (step, record)
            for step, record in pairs
            if (Path(step.output).exists() if record.ok else ending.status)
        ]
        steps = [step for step, _ in pairs]
        if isinstance(self._tool, CMake):
            offloading = [step for step in steps if commands.offloads(step, self._cell.language)]
        failed = [step.output for step, record in pairs if not record.ok]
        return Built(
            replace(self._graph, cwd=self._folder, steps=steps),
            [record for _, record in pairs],
            self._faults(ending, steps, offloading, failed),
            frozenset(step.output for step, record in pairs if record.started >= start),
        )

    def _faults(
        self, ending: _Ending, steps: Sequence[Step], offloading: Sequence[Step], failed: list[str]
    ) -> list[Fault]:
        external = self._tool.external
        departures = (
            departure
            for step in offloading
            for departure in commands.departures(step, self._cell, self._compilers.flags)
            if departure.axis not in external.unchecked
        )
        departure = next(departures, None)
        outside = (Path(s.output) for s in steps if not s.output.startswith(f"{self._site.root}/"))
        escaped = next((file for file in outside if file.is_relative_to(external.source)), None)
        cause = None if ending.status else self._why_no_offloading(steps, offloading)
        if not (departure or escaped or cause or ending.status):
            return []
        from offloadkit.projects import faults

        found = [
            departure and faults.of_departure(departure, self._graph),
            escaped and faults.of_escape(ending.step, escaped),
            faults.of_tool(*ending, failed) if ending.status else None,
            faults.of_no_offloading(ending.step, cause, ending.output) if cause else None,
        ]
        return [fault for fault in found if fault]

    def _why_no_offloading(self, steps: Sequence[Step], offloading: Sequence[Step]) -> str | None:
        if offloading and self._site.offload_all.exists():
            from offloadkit.debug import images, reader

            answers = reader.read(["kernels"], [Path(step.output) for step in offloading[::-1]])
            if any(image.kernels for answer in answers for image in images.images_in(answer)):
                return None
            return "the project never passes -fsycl, and has no kernel when it is given that flag"
        if offloading:
            return None
        lines = self._tool.compile_lines(self._site) if isinstance(self._tool, CMake) else ()
        others = (line for line in lines if str(self._site.prefix) not in line)
        if other := next(others, None):
            return f"the project chose its own compiler, {shlex.split(other)[0]}"
        if steps:
            return f"none of the project's commands compiles {self._cell.language.upper()}"
        return "the project never called the cell's compiler"

    def _load(self) -> _State:
        try:
            return _State(**json.loads((self._site.root / STATE_FILE).read_bytes()))
        except (OSError, ValueError, TypeError):
            self._save(_State())
            return _State()

    def _save(self, state: _State) -> None:
        replace_file(self._site.root / STATE_FILE, json.dumps(vars(state)))


def _digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=16).hexdigest()

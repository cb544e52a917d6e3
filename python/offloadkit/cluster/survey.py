"""What the client asks each worker, and itself, to learn whether they would do the same work."""

import os
import re
import shutil
import socket
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from offloadkit import _core
from offloadkit.config import Cell
from offloadkit.errors import UsageError
from offloadkit.toolchains import MissingPart, Toolchain, Unsupported
from offloadkit.toolchains.compiler import TRIAL_KERNEL

if TYPE_CHECKING:
    from offloadkit.testing.devices import Device

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
_PROCESSOR = re.compile(r'"-target-(?:cpu|feature)" "([^"]*)"')
_PATH_OPTION = re.compile(r"-I|-L|-B|-isystem|@|-[\w-]+=")


@dataclass(frozen=True)
class Driver:
    """One way in which a compiler is called."""

    argv: tuple[str, ...]
    env: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Answer:
    """`view` has a value for each thing that must be equal. `cores` is equal if they are shared."""

    view: Mapping[str, str]
    cores: str
    devices: "Mapping[Toolchain, tuple[Device, ...]]"


@dataclass(frozen=True)
class Survey:
    """`folder` is one that the client has just made. `runners` are asked for their devices."""

    folder: Path
    drivers: Sequence[Driver]
    files: Sequence[str]
    runners: Sequence[Toolchain] = ()

    def answer(self) -> Answer:
        if not os.access(self.folder, os.W_OK):
            fault = "cannot write to" if self.folder.is_dir() else "does not share"
            raise UsageError(f"it {fault} the folder {self.folder.parents[1]}")
        devices = {}
        if self.runners:
            from offloadkit.testing.devices import discover

            devices = {toolchain: discover(toolchain) for toolchain in self.runners}
        cores = f"{socket.gethostname()} {sorted(os.sched_getaffinity(0))}"
        return Answer(self.view(), f"{zlib.crc32(cores.encode()):08x}", devices)

    def view(self) -> dict[str, str]:
        view, tools = {}, [driver.argv[0] for driver in self.drivers]
        for driver in self.drivers:
            # The package may lie elsewhere on a worker, so its file is no part of the view.
            argv = [*driver.argv, "-###", str(TRIAL_KERNEL), "-o", os.devnull]
            plan = _core.ask_driver(argv, "/", dict(driver.env)).stderr
            tools += _tools(plan, dict(driver.env))
            native = [word for word in driver.argv if word.endswith("=native")]
            if native or any("spir64_x86_64" in word for word in driver.argv):
                subject = f"the processor for {' '.join(native) or 'spir64_x86_64'}"
                view[subject] = " ".join(_PROCESSOR.findall(_native_plan(driver, plan)))
        return _described("the toolchain's ", tools) | view | _described("", self.files)


def difference(own: Mapping[str, str], theirs: Mapping[str, str]) -> str | None:
    """The first thing that a worker sees otherwise, in words."""
    for subject in {**own, **theirs}:
        if subject not in theirs:
            return f"it lacks {subject}"
        if own.get(subject) != theirs[subject]:
            return f"{subject} {'differs there' if subject in own else 'is only there'}"
    return None


def drivers_of(cells: Iterable[Cell], words: Iterable[str]) -> list[Driver]:
    """`words` are those of the commands, among which some ask for the machine's own processor."""
    native = sorted({word for word in words if word.startswith("-") and word.endswith("=native")})
    drivers: dict[Driver, None] = {}
    for cell in {(c.toolchain, c.targets, c.driver, c.unsupported): c for c in cells}.values():
        try:
            invocation = cell.invocation()
        except (MissingPart, Unsupported):
            continue
        probe = cell.toolchain.probe
        argv = (str(probe.path), *probe.switch, *invocation.compile_flags, *native)
        drivers[Driver(argv, tuple(invocation.env.items()))] = None
    return [*drivers]


def paths_in(words: Iterable[str], cwd: str) -> Iterator[str]:
    """The files and folders that these arguments name."""
    for word in words:
        name = word[option.end() :] if (option := _PATH_OPTION.match(word)) else word
        if name and os.path.exists(path := os.path.join(cwd, name)):  # noqa: PTH110, PTH118
            yield os.path.normpath(path)


def _tools(plan: str, env: Mapping[str, str]) -> Iterator[str]:
    """The programs and libraries of a plan, and those that a linker wrapper would add."""
    for path in paths_in((word for word in _QUOTED.findall(plan) if "/" in word), "/"):
        if Path(path).is_file() and path != str(TRIAL_KERNEL):
            yield path
        elif (ptxas := Path(path, "bin/ptxas")).is_file():
            yield str(ptxas)
    yield from filter(None, [shutil.which("ocloc", path=env.get("PATH", ""))])


def _native_plan(driver: Driver, plan: str) -> str:
    """opencl-aot builds for the processor that it runs on, and no plan says which that is."""
    argv = [driver.argv[0], "-march=native", "-###", "-c", str(TRIAL_KERNEL)]
    return plan + _core.ask_driver(argv, "/", {}).stderr


def _described(prefix: str, paths: Iterable[str]) -> dict[str, str]:
    unique = [*dict.fromkeys(paths)]
    pairs = zip(unique, _core.describe_files(unique), strict=True)
    return {prefix + path: description for path, description in pairs if description}

"""A CMake or Make project that is built as it stands, and how a cell maps onto its options."""

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from offloadkit.config.cell import Cell
from offloadkit.config.checks import choice, strings
from offloadkit.config.origin import Origin, blame
from offloadkit.errors import UsageError

CHECKED_AXES = ("target", "mode", "driver")

_NAME = re.compile(r"[^\s=\0-][^\s=\0]*")
_ENABLING = re.compile(r"^(?:project\s*\(\s*[^\s)]+|enable_language\s*\()([^)]*)", re.I | re.M)
DESCRIPTIONS = {"cmake": ("CMakeLists.txt",), "make": ("GNUmakefile", "makefile", "Makefile")}


@dataclass(frozen=True, kw_only=True)
class ProjectCell(Cell):
    """A cell with its compilers. Each is one path, and adds the cell's flags to a command.

    `compiler` offloads every command. `cxx` offloads those that ask for it, as with -fsycl, and
    `cc` compiles C. They lie in `prefix`/bin, beside links to the toolchain's other folders.
    """

    compiler: Path
    cxx: Path
    cc: Path
    prefix: Path


Value: TypeAlias = str | float | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Variables: TypeAlias = Mapping[str, Value] | Callable[[ProjectCell], Mapping[str, Value]]
VariablesOfCell: TypeAlias = Callable[[ProjectCell], dict[str, str]]


@dataclass(frozen=True)
class External:
    """`options` are CMake's cache entries, or the variables on Make's command line.

    `subfolder` is where in `source` the tool starts. With `private_copy` None, the project's files
    decide whether it needs one.
    """

    tool: Literal["cmake", "make"]
    source: Path
    subfolder: Path
    options: VariablesOfCell = field(repr=False)
    env: VariablesOfCell = field(repr=False)
    goals: tuple[str, ...]
    private_copy: bool | None
    unchecked: frozenset[str]

    @property
    def top_lists(self) -> str:
        """The top CMakeLists.txt without its comments. Empty for Make."""
        if self.tool != "cmake":
            return ""
        text = (self.source / self.subfolder / "CMakeLists.txt").read_text("utf-8-sig", "replace")
        return re.sub(r"#.*", "", text)

    @property
    def languages(self) -> list[str]:
        """Those of CUDA and HIP that a CMake project enables at its top, under no condition."""
        calls = _ENABLING.findall(self.top_lists)
        return [name.lower() for name in ("CUDA", "HIP") if name in " ".join(calls).split()]

    @staticmethod
    def parse(
        tool: Literal["cmake", "make"],
        source: Path,
        subfolder: str | os.PathLike[str],
        options: Variables,
        env: Variables,
        goals: Sequence[str],
        private_copy: bool | None,
        unchecked: Sequence[str],
    ) -> "External":
        source = source.resolve()
        start = (source / subfolder).resolve()
        if not start.is_relative_to(source):
            raise UsageError(f"{subfolder} is outside {source}; name a folder that holds both")
        if not any((start / name).is_file() for name in DESCRIPTIONS[tool]):
            raise UsageError(
                f"there is no {DESCRIPTIONS[tool][-1]} in {start}; name the folder that has it"
            )
        truth = ("OFF", "ON") if tool == "cmake" else ("", "1")
        return External(
            tool,
            source,
            start.relative_to(source),
            _variables("options" if tool == "cmake" else "variables", options, truth),
            _variables("env", env, ("0", "1")),
            strings("goals", goals),
            private_copy,
            frozenset(choice("axis", a, CHECKED_AXES) for a in strings("unchecked", unchecked)),
        )


def _variables(what: str, given: Variables, truth: tuple[str, str]) -> VariablesOfCell:
    """Checks a mapping now, and what a function returns once there is a cell to give it."""

    def text(name: str, value: object) -> str:
        if isinstance(value, bool):
            return truth[value]
        if isinstance(value, str | int | float | os.PathLike):
            return str(value)
        return shlex.join(strings(name, value))

    def checked(mapping: object) -> dict[str, str]:
        if not isinstance(mapping, Mapping):
            raise UsageError(f'{what} must be a dict, not {mapping!r}; write {{"NAME": "value"}}')
        for name in mapping:
            if not isinstance(name, str) or not _NAME.fullmatch(name):
                raise UsageError(f'{what} has the name {name!r}; write it bare, as in {{"N": 1}}')
        return {name: text(name, value) for name, value in mapping.items()}

    if not callable(given):
        fixed = checked(given)
        return lambda _: fixed
    origin = Origin.of_caller()

    def evaluate(cell: ProjectCell) -> dict[str, str]:
        with blame(origin):
            return checked(given(cell))

    return evaluate

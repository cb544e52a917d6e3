"""What differs between CMake and Make: their commands, and which changes they miss."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from offloadkit.config.external import External, ProjectCell
from offloadkit.config.project import COMPILE_COMMANDS_FILE
from offloadkit.errors import UsageError
from offloadkit.projects.site import Flags, Site
from offloadkit.projects.tree import Tree, is_code, remove
from offloadkit.toolchains.languages import LANGUAGES

_BUILD_TYPES = {"debug": "Debug", "release": "Release", "relwithdebinfo": "RelWithDebInfo"}
_CMAKE_FILE = re.compile(r"(^|/)CMakeLists\.txt$|\.cmake$")
_SOURCE_FOLDER = rb'"?\$\{(CMAKE|PROJECT|CMAKE_CURRENT|\w+)_(SOURCE|LIST)_DIR\}'
_WRITES_TO_SOURCE = re.compile(
    rb"(OUTPUT\w*|WRITE|APPEND\s*|DESTINATION|configure_file\s*\(\s*\S+)\s+" + _SOURCE_FOLDER
)
_INERT = re.compile(r"\.(md|rst|log|out|html|xml|json)$|/$", re.IGNORECASE)
_MAKEFILE = re.compile(r"(^|/)(GNU)?makefile[^/]*$|\.(mk|mak|make)$", re.IGNORECASE)
# Where rules take their content from a file, which neither tool counts as a dependency.
_MAKE_READS = re.compile(rb"(?:\$[({](?:shell|file)\s|!=)(?:\\\r?\n|.)*")
_CMAKE_READS = re.compile(
    rb"(?:file\s*\(\s*(?:READ|STRINGS|MD5|SHA)|execute_process\s*\()[^)]*", re.IGNORECASE
)
_CMAKE_GLOBS = re.compile(rb"file\s*\(\s*GLOB[^)]*", re.IGNORECASE)


def required_program(name: str) -> str:
    if program := shutil.which(name):
        return program
    raise UsageError(f"this project needs {name}, which is not on PATH; install it")


@dataclass(frozen=True)
class Make:
    """A change to its `outline` means a new copy, since Make notices no change of a rule."""

    external: External
    tree: Tree

    copies = True

    @cached_property
    def programs(self) -> Sequence[str]:
        return [required_program("make")]

    @cached_property
    def outline(self) -> Mapping[str, str]:
        files = self.tree.files
        rules = {n: stamp for n, stamp in files.items() if not is_code(n) and not _INERT.search(n)}
        return rules | _named_in(self.tree, _MAKEFILE, _MAKE_READS)

    def folder(self, site: Site) -> Path:
        return site.copy / self.external.subfolder

    def defaults(self, cell: ProjectCell, flags: Flags) -> dict[str, str]:
        return {}

    def build_command(self, options: Mapping[str, str], jobs: int) -> list[str]:
        variables = (f"{name}={value}" for name, value in options.items())
        return [*self.programs, "-k", f"-j{jobs}", *variables, *self.external.goals]


@dataclass(frozen=True)
class CMake:
    """A change to its `outline` means a new cache, since CMake keeps old answers and old globs."""

    external: External
    tree: Tree

    @cached_property
    def programs(self) -> Sequence[str]:
        return [required_program("cmake"), shutil.which("ninja") or required_program("make")]

    @property
    def with_ninja(self) -> bool:
        return Path(self.programs[1]).name == "ninja"

    @cached_property
    def copies(self) -> bool:
        if self.external.private_copy is not None:
            return self.external.private_copy
        return any(map(_WRITES_TO_SOURCE.search, _contents(self.tree, _CMAKE_FILE)))

    @cached_property
    def outline(self) -> Mapping[str, str]:
        files = self.tree.files
        globbed = tuple(w for w in _words_in(self.tree, _CMAKE_FILE, _CMAKE_GLOBS) if w[0] == ".")
        return (
            {name: "" for name in files if is_code(name) or name.endswith(globbed)}
            | {name: stamp for name, stamp in files.items() if _CMAKE_FILE.search(name)}
            | _named_in(self.tree, _CMAKE_FILE, _CMAKE_READS)
        )

    def folder(self, site: Site) -> Path:
        return site.build

    def defaults(self, cell: ProjectCell, flags: Flags) -> dict[str, str]:
        """The options that every project understands."""
        options = {
            "CMAKE_MAKE_PROGRAM": self.programs[1],
            "CMAKE_BUILD_TYPE": _BUILD_TYPES[cell.mode],
            "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
        }
        served = LANGUAGES[cell.language].served(cell.targets, cell.codegen)
        archs = ";".join(arch.removeprefix("sm_") for target in served for arch in target.archs)
        if cell.language == "cuda":
            options["CMAKE_CUDA_ARCHITECTURES"] = archs
            options["CUDAToolkit_ROOT"] = flags.value("--cuda-path")
        elif cell.language == "hip":
            options["CMAKE_HIP_ARCHITECTURES"] = archs
            options["CMAKE_HIP_COMPILER_ROCM_ROOT"] = flags.value("--hip-path")
        return options

    def source(self, site: Site) -> Path:
        return (site.copy if self.copies else self.tree.root) / self.external.subfolder

    def configure_command(self, source: Path, build: Path, options: Mapping[str, str]) -> list[str]:
        generator = "Ninja" if self.with_ninja else "Unix Makefiles"
        return [
            *(self.programs[0], "-S", str(source), "-B", str(build), "-G", generator),
            *(f"-D{name}={value}" for name, value in options.items()),
        ]

    def build_command(self, options: Mapping[str, str], jobs: int) -> list[str]:
        keep_going = ["-k", "0"] if self.with_ninja else ["-k"]
        return [self.programs[1], *keep_going, f"-j{jobs}", *self.external.goals]

    def forget_answers(self, site: Site) -> None:
        """Leaves the objects, of which Ninja can tell whether their commands have changed."""
        for path in (site.build / "CMakeCache.txt", *site.build.glob("CMakeFiles/[0-9]*.*.*[0-9]")):
            remove(path)

    def compile_lines(self, site: Site) -> Iterator[str]:
        if (file := site.build / COMPILE_COMMANDS_FILE).exists():
            for entry in json.loads(file.read_text(errors="surrogateescape")):
                yield entry["command"]


def _contents(tree: Tree, names: re.Pattern[str]) -> Iterator[bytes]:
    paths = (tree.root / name for name in tree.files if names.search(name))
    return (path.read_bytes() for path in paths if path.is_file())


def _words_in(tree: Tree, rules: re.Pattern[str], passage: re.Pattern[bytes]) -> set[str]:
    passages = b" ".join(found for t in _contents(tree, rules) for found in passage.findall(t))
    return set(re.findall(r"[\w.+-]+", os.fsdecode(passages)))


def _named_in(tree: Tree, rules: re.Pattern[str], passage: re.Pattern[bytes]) -> dict[str, str]:
    """The stamps of the files whose names are in such a passage of those rules."""
    words = _words_in(tree, rules, passage)
    return {name: stamp for name, stamp in tree.files.items() if name.rpartition("/")[2] in words}

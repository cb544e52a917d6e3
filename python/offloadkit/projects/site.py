"""A cell's folder, and the compilers in it that add the cell's flags to the project's commands."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from offloadkit.build.graph import CellGraph
from offloadkit.config import Project
from offloadkit.config.axes import MODES
from offloadkit.config.external import ProjectCell
from offloadkit.config.flags import compile_flags, linker_only_flags
from offloadkit.files import replace_file
from offloadkit.toolchains import Invocation

_BODY = Path(__file__).with_name("stand_in.sh")
_C_NAMES = {"icpx": "icx", "dpcpp": "icx", "++": ""}


@dataclass(frozen=True)
class Site:
    """The places in a cell's folder. stand_in.sh knows their names too."""

    root: Path

    @property
    def build(self) -> Path:
        return self.root / "cmake"

    @property
    def copy(self) -> Path:
        return self.root / "source"

    @property
    def records(self) -> Path:
        return self.root / ".records"

    @property
    def prefix(self) -> Path:
        return self.root / ".toolchain"

    @property
    def offload_all(self) -> Path:
        """While this file exists, `cxx` offloads every command."""
        return self.prefix / "offload-all"


@dataclass(frozen=True)
class Flags:
    """What a cell adds to a command: `last` and `link` after the project's words."""

    invocation: Invocation
    mode: Sequence[str]
    first: Sequence[str]
    last: Sequence[str]
    link: Sequence[str]

    @staticmethod
    def of(project: Project, graph: CellGraph) -> "Flags":
        cell, recipe = graph.cell, project.recipe
        mode = MODES[cell.mode]
        includes = [f"-I{project.folder / f.removeprefix('-I')}" for f in recipe.includes(cell)]
        first = [*cell.flags[len(mode) :], *includes, *recipe.defines(cell)]
        last = [*recipe.flags(cell), *project.last_flags]
        return Flags(cell.invocation([*first, *last]), mode, first, last, recipe.link_flags(cell))

    def value(self, option: str) -> str:
        """Of an option of the invocation, such as --cuda-path."""
        values = (flag.partition(f"{option}=")[2] for flag in self.invocation.compile_flags)
        return next(filter(None, values), "")


@dataclass(frozen=True)
class Compilers:
    """`source` is the user's tree, if the cell builds a copy of it."""

    graph: CellGraph
    site: Site
    flags: Flags
    launcher: str
    source: Path | None
    exact: bool

    @property
    def cell(self) -> ProjectCell:
        real, programs = self.graph.cell.toolchain.compiler, self.site.prefix / "bin"
        return ProjectCell(
            **vars(self.graph.cell),
            compiler=programs / "offloading" / real.name,
            cxx=programs / real.name,
            cc=programs / _c_name(real.name),
            prefix=self.site.prefix,
        )

    def write(self) -> list[str]:
        """Gives the scripts. A project may look for the toolchain's files beside its compiler."""
        cell = self.cell
        real = cell.toolchain.compiler
        c = real.with_name(cell.cc.name)
        scripts = {
            cell.compiler: self._script([str(real)], "offloads=1"),
            cell.cxx: self._script(
                [str(real)], f"[ -e {shlex.quote(str(self.site.offload_all))} ] && offloads=1"
            ),
            cell.cc: self._script([str(c)] if c.exists() else [str(real), "--driver-mode=gcc"]),
        }
        cell.compiler.parent.mkdir(parents=True, exist_ok=True)
        for path, script in scripts.items():
            if not (os.access(path, os.X_OK) and path.read_bytes() == os.fsencode(script)):
                replace_file(path, script)
                path.chmod(0o755)
        for name in ("include", "lib", "share"):
            folder = cell.toolchain.probe.libraries.parent / name
            for link in (cell.prefix / name, cell.cxx.parent / name):
                if not link.is_symlink() or link.readlink() != folder:
                    link.unlink(missing_ok=True)
                    link.symlink_to(folder)
        return [*scripts.values()]

    def _script(self, compiler: Sequence[str], offloads: str | None = None) -> str:
        """Without `offloads`, which is a line that may set that variable, it is for C."""
        flags, invocation = self.flags, self.flags.invocation

        def launch(*, links: bool, offload: Sequence[str]) -> str:
            first, last = (
                [
                    *compile_flags(words, for_c=not offloads),
                    *linker_only_flags(words if links else ()),
                ]
                for words in (flags.first, flags.last)
            )
            words = [self.launcher, *compiler, *(offload if offloads else ()), *first]
            last += flags.link if links else ()
            if offloads and offload and self.graph.cell.language != "sycl":
                # CMake names a toolkit too, and mistakes the root of one from conda.
                toolkit = (word for word in offload if word.startswith("--cuda-path="))
                last = [*toolkit, *last, *(invocation.libraries if links else ())]
            return f'exec {shlex.join(words)} "$@" {shlex.join(last)}'

        return "\n".join(
            [
                "#!/bin/sh",
                f"# A compiler of the cell {self.graph.cell.id}, written by offloadkit.",
                f"root={shlex.quote(str(self.site.root))}",
                f"source={shlex.quote(str(self.source or ''))}",
                f"language={self.graph.cell.language} exact={'1' * self.exact} offloads=",
                offloads or "",
                *(f"export {shlex.quote(f'{k}={v}')}" for k, v in invocation.env.items()),
                f'query() {{ exec {shlex.join(compiler)} "$@"; }}',
                f'launch_in_mode() {{ launch {shlex.join(flags.mode)} "$@"; }}',
                "launch() {",
                "  case $offloads,$links in",
                f"  1,1) {launch(links=True, offload=invocation.link_flags)} ;;",
                f"  1,) {launch(links=False, offload=invocation.compile_flags)} ;;",
                f"  ,1) {launch(links=True, offload=())} ;;",
                f"  ,) {launch(links=False, offload=())} ;;",
                "  esac",
                "}",
                _BODY.read_text(),
            ]
        )


def _c_name(name: str) -> str:
    return next((name.replace(cxx, c) for cxx, c in _C_NAMES.items() if cxx in name), "cc")

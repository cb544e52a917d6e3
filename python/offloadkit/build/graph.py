"""The plain commands that build a project in one cell.

They run in the project's folder, and only the paths of outputs and of link inputs name the build
folder, so that the engine can share their stages between cells and between build folders.

Paths here are strings, since there may be 10,000 commands and a Path costs more than a command.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from offloadkit.build.compilers import Call, Compilers, Share
from offloadkit.config import Artifact, Cell, Project
from offloadkit.config.flags import (
    compile_flags,
    is_relocatable,
    link_flags,
    linker_only_flags,
    without_sycl,
)
from offloadkit.config.project import OBJECTS_FOLDER
from offloadkit.config.sources import C_SUFFIX
from offloadkit.errors import UsageError
from offloadkit.toolchains import MissingPart, Target, Unsupported
from offloadkit.toolchains.languages import LANGUAGES

_WITH_UNIT_IDS = frozenset(LANGUAGES) - {"sycl"}


@dataclass(frozen=True, slots=True)
class Step:
    """One command. `subject` is its source or its artifact; `needs` are other steps' outputs.

    A link's output must have an image for each of `targets`, or else of the cell's.
    A CMake or Make project has runs of its tools too, and steps with a `cwd` of their own.
    """

    action: Literal["compile", "archive", "link", "configure", "build"]
    subject: str
    argv: tuple[str, ...]
    output: str
    needs: tuple[str, ...] = ()
    cwd: str = ""
    targets: tuple[Target, ...] = ()


@dataclass(frozen=True)
class CellGraph:
    """A cell's steps in an order that works, or the `obstacle` that leaves it without any."""

    cell: Cell
    folder: Path
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict, hash=False)
    steps: Sequence[Step] = ()
    obstacle: Unsupported | MissingPart | None = None


def make_graphs(project: Project, cells: Iterable[Cell], build_folder: Path) -> list[CellGraph]:
    compilers = Compilers(project)
    graphs = []
    for cell in cells:
        folder = build_folder / cell.id
        try:
            maker = _Steps(project, cell, compilers, compilers.shares(cell), str(folder))
            steps = maker.all()
            graphs.append(CellGraph(cell, folder, project.folder, maker.env, steps))
        except (Unsupported, MissingPart) as obstacle:
            graphs.append(CellGraph(cell, folder, project.folder, obstacle=obstacle))
    return graphs


def raise_obstacles(graphs: Sequence[CellGraph]) -> None:
    """Fails a run for a missing part, or for having no cell to build. It comes after the rest."""
    causes = [graph.obstacle for graph in graphs if isinstance(graph.obstacle, MissingPart)]
    if causes:
        raise UsageError("\n".join(dict.fromkeys(map(str, causes))))
    if all(graph.obstacle for graph in graphs):
        raise UsageError(f"no cell can be built: {graphs[0].obstacle}; ask for other cells")


@dataclass(frozen=True)
class _Steps:
    project: Project
    cell: Cell
    compilers: Compilers
    shares: Mapping[Artifact, Share]
    folder: str
    env: dict[str, str] = field(default_factory=dict)

    def all(self) -> list[Step]:
        if not self.shares:  # A CMake or Make project has obstacles and variables too.
            self._call(self.cell.language, ())
        steps = []
        # An artifact can link only those that were declared before it.
        for artifact in self.shares:
            compiles = self._compiles(artifact)
            objects = tuple(step.output for step in compiles)
            join = self._archive if artifact.kind == "static" else self._link
            steps += [*compiles, join(artifact, objects)]
        return steps

    def _call(self, language: str, flags: Sequence[str]) -> Call:
        call = self.compilers.call(self.cell, language, is_relocatable(flags))
        self.env.update(call.invocation.env)
        return call

    def _flags(self, artifact: Artifact) -> tuple[str, ...]:
        cell, project = self.cell, self.project
        configured = (*project.recipe.flags(cell), *artifact.recipe.flags(cell))
        return (*cell.flags, *configured, *project.last_flags)

    def _compiles(self, artifact: Artifact) -> list[Step]:
        cell, shared = self.cell, self.project.recipe
        recipes = (artifact.recipe, *(library.recipe for library in artifact.libraries), shared)
        flags = (
            # A static library may end up inside a shared one.
            *(() if artifact.kind == "executable" else ("-fPIC",)),
            *dict.fromkeys(word for recipe in recipes for word in recipe.includes(cell)),
            *shared.defines(cell),
            *artifact.recipe.defines(cell),
            *self._flags(artifact),
        )
        share = self.shares[artifact]
        kinds = {
            source: language or ("c" if source.endswith(C_SUFFIX) else "c++")
            for source, language in share.sources.items()
        }
        starts = {kind: self._start(kind, share, flags) for kind in dict.fromkeys(kinds.values())}
        objects = f"{self.folder}/{OBJECTS_FOLDER}/{artifact.file}"
        steps = []
        for source, kind in kinds.items():
            output = f"{objects}/{_object_name(source)}"
            unit = _unit_flags(kind, artifact, source) if kind in _WITH_UNIT_IDS else ()
            argv = (*starts[kind], *unit, "-c", source, "-o", output)
            steps.append(Step("compile", source, argv, output))
        return steps

    def _start(self, kind: str, share: Share, flags: Sequence[str]) -> tuple[str, ...]:
        """A compile up to its source. `kind` is an offload language, "c" or "c++"."""
        own = compile_flags(flags if kind == "sycl" else without_sycl(flags), for_c=kind == "c")
        if kind in LANGUAGES:
            call = self._call(kind, flags)
            return (str(call.toolchain.compiler), *call.invocation.compile_flags, *own)
        calls = [self._call(language, ()) for language in share.languages]
        runtimes = (word for call in calls for word in call.invocation.host_flags)
        # This is host code, so flags for the device are idle here.
        return (str(calls[0].toolchain.compiler), "-x", kind, "-Qunused-arguments", *runtimes, *own)

    def _archive(self, artifact: Artifact, objects: tuple[str, ...]) -> Step:
        output = f"{self.folder}/{artifact.file}"
        archiver = self._call(self.shares[artifact].languages[0], ()).toolchain.archiver
        argv = (str(archiver), "rcsD", output, *objects)
        return Step("archive", artifact.file, argv, output, objects)

    def _link(self, artifact: Artifact, objects: tuple[str, ...]) -> Step:
        cell, share = self.cell, self.shares[artifact]
        libraries = [library for library in artifact.link_inputs if library in self.shares]
        inputs = (*objects, *(f"{self.folder}/{library.file}" for library in libraries))
        output = f"{self.folder}/{artifact.file}"
        calls = self._link_calls(artifact, libraries)
        argv = [str(calls[0].toolchain.compiler), *calls[0].invocation.link_flags]
        if artifact.kind == "shared":
            argv += ["-shared", "-fPIC", f"-Wl,-soname,{artifact.file}"]
        if any(library.kind == "shared" for library in libraries):
            argv.append("-Wl,-rpath,$ORIGIN")
        flags = link_flags(self._flags(artifact))
        # The user's flags come after the inputs, where a -l has its effect.
        argv += [*inputs, *(flags if share.languages[0] == "sycl" else without_sycl(flags))]
        argv += artifact.recipe.link_flags(cell)
        for library in libraries:
            if library.kind == "static":
                argv += linker_only_flags(library.recipe.flags(cell))
                argv += library.recipe.link_flags(cell)
        argv += self.project.recipe.link_flags(cell)
        argv += [*(word for call in calls for word in call.invocation.libraries), "-o", output]
        served = (LANGUAGES[name].served(cell.targets, cell.codegen) for name in share.inside)
        targets = tuple(dict.fromkeys(target for each in served for target in each))
        return Step("link", artifact.file, tuple(argv), output, inputs, targets=targets)

    def _link_calls(self, artifact: Artifact, libraries: Sequence[Artifact]) -> list[Call]:
        """The first one's compiler links, and the others add their runtimes."""
        share = self.shares[artifact]
        relocatable = any(
            is_relocatable(self._flags(member))
            for member in (artifact, *(each for each in libraries if each.kind == "static"))
            if not _WITH_UNIT_IDS.isdisjoint(self.shares[member].sources.values())
        )
        if relocatable and len(share.inside) > 1:
            raise Unsupported(
                f"{artifact.file} would link the relocatable device code of "
                f"{' and '.join(LANGUAGES[name].title for name in share.inside)}; "
                "put one of them into a shared library"
            )
        first, *others = share.languages
        linker = self._call(first, ["-fgpu-rdc"] if relocatable else [])
        return [linker, *(self._call(language, ()) for language in others)]


def _unit_flags(language: str, artifact: Artifact, source: str) -> tuple[str, ...]:
    """Left to itself, clang names symbols after the whole command, with its archs and folder."""
    return (f"-cuid={artifact.file}:{source}", "-x", language)


def _object_name(source: str) -> str:
    """Differs for sources of one name, even as a member of an archive, which has no folders."""
    folder, _, name = source.rpartition("/")
    if not folder:
        return f"{name}.o"
    return f"{name}.{zlib.crc32(folder.encode(errors='surrogateescape')):08x}.o"

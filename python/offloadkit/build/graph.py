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

from offloadkit.config import Artifact, Cell, Project
from offloadkit.config.flags import compile_flags, link_flags, linker_only_flags
from offloadkit.config.project import OBJECTS_FOLDER
from offloadkit.config.sources import C_SUFFIX
from offloadkit.errors import UsageError
from offloadkit.toolchains import Invocation, MissingPart, Target, Toolchain, Unsupported


@dataclass(frozen=True, slots=True)
class Step:
    """One command. `subject` is its source or its artifact; `needs` are other steps' outputs.

    A CMake or Make project has runs of its tools too, and steps with a `cwd` of their own.
    """

    action: Literal["compile", "archive", "link", "configure", "build"]
    subject: str
    argv: tuple[str, ...]
    output: str
    needs: tuple[str, ...] = ()
    cwd: str = ""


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
    answers: dict[tuple[Toolchain, tuple[Target, ...], str], Invocation | Unsupported | MissingPart]
    answers = {}
    graphs = []
    for cell in cells:
        folder = build_folder / cell.id
        question = (cell.toolchain, cell.targets, cell.driver)
        if not cell.unsupported and question not in answers:
            try:
                answers[question] = cell.toolchain.invocation(cell.targets, cell.driver)
            except (Unsupported, MissingPart) as obstacle:
                answers[question] = obstacle
        answer = Unsupported(cell.unsupported) if cell.unsupported else answers[question]
        if isinstance(answer, Invocation):
            steps = _Steps(project, cell, answer, str(folder)).all()
            graphs.append(CellGraph(cell, folder, project.folder, answer.env, steps))
        else:
            graphs.append(CellGraph(cell, folder, project.folder, obstacle=answer))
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
    invocation: Invocation
    folder: str

    def all(self) -> list[Step]:
        steps = []
        # An artifact can link only those that were declared before it.
        for artifact in self.project.artifacts.values():
            compiles = self._compiles(artifact)
            objects = tuple(step.output for step in compiles)
            join = self._archive if artifact.kind == "static" else self._link
            steps += [*compiles, join(artifact, objects)]
        return steps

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
        compiler = str(cell.toolchain.compiler)
        cxx = (compiler, *self.invocation.compile_flags, *compile_flags(flags, for_c=False))
        # C is host code, so flags for the device are idle there.
        c = (compiler, "-x", "c", "-Qunused-arguments", *compile_flags(flags, for_c=True))
        objects = f"{self.folder}/{OBJECTS_FOLDER}/{artifact.file}"
        steps = []
        for source in artifact.sources(cell):
            output = f"{objects}/{_object_name(source)}"
            argv = (*(c if source.endswith(C_SUFFIX) else cxx), "-c", source, "-o", output)
            steps.append(Step("compile", source, argv, output))
        return steps

    def _archive(self, artifact: Artifact, objects: tuple[str, ...]) -> Step:
        output = f"{self.folder}/{artifact.file}"
        argv = (str(self.cell.toolchain.archiver), "rcsD", output, *objects)
        return Step("archive", artifact.file, argv, output, objects)

    def _link(self, artifact: Artifact, objects: tuple[str, ...]) -> Step:
        cell, libraries = self.cell, artifact.link_inputs
        inputs = (*objects, *(f"{self.folder}/{library.file}" for library in libraries))
        output = f"{self.folder}/{artifact.file}"
        argv = [str(cell.toolchain.compiler), *self.invocation.link_flags]
        if artifact.kind == "shared":
            argv += ["-shared", "-fPIC", f"-Wl,-soname,{artifact.file}"]
        if any(library.kind == "shared" for library in libraries):
            argv.append("-Wl,-rpath,$ORIGIN")
        # The user's flags come after the inputs, where a -l has its effect.
        argv += [*inputs, *link_flags(self._flags(artifact)), *artifact.recipe.link_flags(cell)]
        for library in libraries:
            if library.kind == "static":
                argv += linker_only_flags(library.recipe.flags(cell))
                argv += library.recipe.link_flags(cell)
        argv += [*self.project.recipe.link_flags(cell), "-o", output]
        return Step("link", artifact.file, tuple(argv), output, inputs)


def _object_name(source: str) -> str:
    """Differs for sources of one name, even as a member of an archive, which has no folders."""
    folder, _, name = source.rpartition("/")
    if not folder:
        return f"{name}.o"
    return f"{name}.{zlib.crc32(folder.encode(errors='surrogateescape')):08x}.o"

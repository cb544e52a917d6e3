"""A project: what to build, in which cells, and what is expected to fail."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeAlias

from offloadkit import _core
from offloadkit.config.cell import Condition, Values
from offloadkit.config.checks import choice, file_name, items, strings
from offloadkit.config.cluster import Cluster
from offloadkit.config.external import External, Variables
from offloadkit.config.flags import checked_flags
from offloadkit.config.matrix import Matrix
from offloadkit.config.recipe import (
    Defines,
    Names,
    Recipe,
    Words,
    WordsOfCell,
    language_names,
    make_recipe,
    per_cell,
)
from offloadkit.config.sources import find_sources
from offloadkit.errors import UsageError

Kind: TypeAlias = Literal["executable", "static", "shared"]

# What offloadkit keeps in a cell's folder, beside the artifacts.
OBJECTS_FOLDER = ".objects"
COMPILE_COMMANDS_FILE = "compile_commands.json"
FAILURE_LOG_FILE = "failure.log"
RECORDS_FILE = "records.jsonl"

_ONE_BUILD = "a config builds one CMake or Make project, or else artifacts; write a second config"
_FILE_NAMES = {"executable": "{}", "static": "lib{}.a", "shared": "lib{}.so"}


@dataclass(frozen=True, eq=False)
class Artifact:
    """An executable or a library. `file` is its name in each cell's folder.

    `libraries` are all that it uses, directly or not, each before those that it needs. Its
    `link_inputs` lack the static libraries inside shared ones, whose kernels would be there twice.
    """

    kind: Kind
    file: str
    sources: WordsOfCell = field(repr=False)
    recipe: Recipe = field(repr=False)
    libraries: tuple["Artifact", ...] = field(repr=False)
    link_inputs: tuple["Artifact", ...] = field(repr=False)


@dataclass(frozen=True)
class ExpectedFailure:
    condition: Condition
    kind: str | None
    signature: str | None
    reason: str

    @staticmethod
    def parse(
        condition: Condition, kind: str | None, signature: str | None, reason: str
    ) -> "ExpectedFailure":
        if kind is not None:
            kind = choice("kind of failure", str(kind), _core.failure_kinds())
        if signature is not None:
            signature = str(signature).lower()
            if not re.fullmatch("[0-9a-f]{12}", signature):
                raise UsageError(
                    f"{signature!r} is no signature; copy the 12 digits that the build prints"
                )
        return ExpectedFailure(condition, kind, signature, str(reason))

    def covers(self, kind: str, signature: str) -> bool:
        return self.kind in (None, kind) and self.signature in (None, signature)


class Project:
    """Artifacts to build in every cell of a matrix.

    Wherever a list of sources, includes, defines or flags is taken, so is a function from the
    `Cell` to one. Those given here apply to every artifact. Paths are relative to `folder`, which
    in a config is the config's own.
    """

    def __init__(
        self,
        matrix: Matrix | None = None,
        *,
        includes: Words = (),
        defines: Defines = (),
        flags: Words = (),
        link_flags: Words = (),
        language: Names = (),
        folder: str | os.PathLike[str] = ".",
    ) -> None:
        if not isinstance(matrix, Matrix | None):
            raise UsageError(f"{matrix!r} is not a matrix; write Project(Matrix(targets=[...]))")
        self.matrix = matrix or Matrix()
        self.folder = Path(folder).resolve()
        self.recipe = make_recipe(self.folder, includes, defines, flags, link_flags, language)
        self.last_flags: tuple[str, ...] = ()
        self.artifacts: dict[str, Artifact] = {}
        self.external: External | None = None
        self.test_paths: list[Path] = []
        self.exclusions: list[Condition] = []
        self.expected_failures: list[ExpectedFailure] = []
        self.chosen_cluster: Cluster | None = None

    def executable(
        self,
        name: str,
        sources: Words,
        *,
        links: Sequence[Artifact] = (),
        includes: Words = (),
        defines: Defines = (),
        flags: Words = (),
        link_flags: Words = (),
        language: Names = (),
    ) -> Artifact:
        """Adds the program `name`. `sources` may hold patterns such as "src/**/*.cpp"."""
        recipe = make_recipe(self.folder, includes, defines, flags, link_flags, language)
        return self._add("executable", name, sources, links, recipe)

    def static_library(
        self,
        name: str,
        sources: Words,
        *,
        links: Sequence[Artifact] = (),
        includes: Words = (),
        defines: Defines = (),
        flags: Words = (),
        link_flags: Words = (),
        language: Names = (),
    ) -> Artifact:
        """Adds libNAME.a. What links it gets its includes, its link flags and its device code."""
        recipe = make_recipe(self.folder, includes, defines, flags, link_flags, language)
        return self._add("static", name, sources, links, recipe)

    def shared_library(
        self,
        name: str,
        sources: Words,
        *,
        links: Sequence[Artifact] = (),
        includes: Words = (),
        defines: Defines = (),
        flags: Words = (),
        link_flags: Words = (),
        language: Names = (),
    ) -> Artifact:
        """Adds libNAME.so. What links it gets its includes, and finds it at run time."""
        recipe = make_recipe(self.folder, includes, defines, flags, link_flags, language)
        return self._add("shared", name, sources, links, recipe)

    def cmake(
        self,
        folder: str | os.PathLike[str] = ".",
        *,
        options: Variables | None = None,
        env: Variables | None = None,
        goals: Sequence[str] = (),
        subfolder: str | os.PathLike[str] = ".",
        private_copy: bool | None = None,
        unchecked: Sequence[str] = (),
    ) -> None:
        """Configures and builds the CMake project in `folder`, as it stands, in every cell.

        `options` are its cache entries. They and `env` may be functions of a `ProjectCell`.
        `unchecked` names those of target, mode and driver that the project may override.
        """
        self._adopt(
            External.parse(
                "cmake",
                self.folder / folder,
                subfolder,
                options or {},
                env or {},
                goals,
                private_copy,
                unchecked,
            )
        )

    def make(
        self,
        folder: str | os.PathLike[str] = ".",
        *,
        variables: Variables | None = None,
        env: Variables | None = None,
        goals: Sequence[str] = (),
        subfolder: str | os.PathLike[str] = ".",
        unchecked: Sequence[str] = (),
    ) -> None:
        """Runs Make in each cell's private copy of `folder`, with `variables` as arguments."""
        self._adopt(
            External.parse(
                "make",
                self.folder / folder,
                subfolder,
                variables or {},
                env or {},
                goals,
                True,
                unchecked,
            )
        )

    def exclude(self, **axes: Values) -> None:
        """Leaves out the cells that match, as in `exclude(target="amdgcn", mode="debug")`."""
        if not axes:
            raise UsageError('this would exclude every cell; name an axis, as in mode="debug"')
        self.exclusions.append(Condition.parse(axes, self.matrix.axes))

    def xfail(
        self, *, reason: str, kind: str | None = None, signature: str | None = None, **axes: Values
    ) -> None:
        """Expects the cells that match to fail with this kind of failure, or this signature.

        Another failure in such a cell fails the run, and so does a pass.
        """
        if kind is None and signature is None:
            raise UsageError(
                "xfail must say which failure it expects; add kind= or signature= as the failed "
                "build prints them"
            )
        condition = Condition.parse(axes, self.matrix.axes)
        self.expected_failures.append(ExpectedFailure.parse(condition, kind, signature, reason))

    def tests(self, *paths: str | os.PathLike[str]) -> None:
        """Names the folders or files of lit tests that `offloadkit test` runs."""
        if not paths:
            raise UsageError('name the tests, as in project.tests("tests")')
        for path in strings("tests", paths):
            if not (self.folder / path).exists():
                raise UsageError(f"there is no {path} in {self.folder}; correct the path")
            self.test_paths.append(self.folder / path)

    def cluster(
        self,
        cluster: object,
        *,
        workers: int = 1,
        wait: float | None = None,
        variables: Sequence[str] = (),
    ) -> None:
        """Has `build` and `test` run on Dask: a cluster, a function that makes one, or an address.

        Work starts once there are `workers` usable workers, and ends with an error after `wait`
        seconds without any. `variables` names more of the environment to give them.
        """
        self.chosen_cluster = Cluster.parse(cluster, workers, wait, variables)

    def append_flags(self, flags: Sequence[str]) -> None:
        """Adds flags that follow, and so overrule, all others. Those after `--` come this way."""
        self.last_flags += checked_flags("flags", flags)

    def _adopt(self, external: External) -> None:
        if self.external or self.artifacts:
            raise UsageError(_ONE_BUILD)
        self.external = external
        if not self.recipe.languages and (languages := external.languages):
            self.override_language(languages)

    def override_language(self, language: Names) -> None:
        """Takes the place of the project's own `language`, as --language does."""
        self.recipe = replace(self.recipe, languages=language_names(language))

    def _add(
        self, kind: Kind, name: str, sources: Words, links: Sequence[Artifact], recipe: Recipe
    ) -> Artifact:
        if self.external:
            raise UsageError(_ONE_BUILD)
        file = _FILE_NAMES[kind].format(file_name("an artifact", name))
        if file in self.artifacts or file in (
            COMPILE_COMMANDS_FILE,
            FAILURE_LOG_FILE,
            RECORDS_FILE,
        ):
            raise UsageError(f"each cell has a file {file} already; choose another name")
        libraries, link_inputs = [], []
        for library in map(self._library, items("links", links)):
            libraries += [library, *library.libraries]
            handed_on = (
                i for i in library.link_inputs if library.kind == "static" or i.kind == "shared"
            )
            link_inputs += [library, *handed_on]
        self.artifacts[file] = Artifact(
            kind,
            file,
            per_cell(sources, lambda value: find_sources(strings("sources", value), self.folder)),
            recipe,
            _last_of_each(libraries),
            _last_of_each(link_inputs),
        )
        return self.artifacts[file]

    def _library(self, link: object) -> Artifact:
        if not isinstance(link, Artifact) or self.artifacts.get(link.file) is not link:
            raise UsageError(
                f"links holds {link!r}; list what this project's static_library or shared_library "
                'returned, and give a library of the system as link_flags=["-lm"]'
            )
        if link.kind == "executable":
            raise UsageError(f"{link.file} is an executable; only a library can be linked")
        return link


def _last_of_each(libraries: list[Artifact]) -> tuple[Artifact, ...]:
    return tuple(dict.fromkeys(libraries[::-1]))[::-1]

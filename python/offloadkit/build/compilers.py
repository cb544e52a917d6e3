"""What each cell builds of a project that may mix languages, and with which compilers."""

from collections.abc import Mapping
from dataclasses import dataclass

from offloadkit.config import Artifact, Cell, Project
from offloadkit.config.languages import Languages
from offloadkit.toolchains import Invocation, MissingPart, Toolchain, Unsupported
from offloadkit.toolchains.languages import LANGUAGES


@dataclass(frozen=True)
class Call:
    toolchain: Toolchain
    invocation: Invocation


@dataclass(frozen=True)
class Share:
    """What a cell builds of one artifact.

    `sources` has the language of each, or None for host code. `inside` are the languages whose
    device code ends up in the artifact. `languages` adds those of its shared libraries, and is
    never empty; the compiler of the first one links the artifact and compiles its host code.
    """

    sources: Mapping[str, str | None]
    inside: tuple[str, ...]
    languages: tuple[str, ...]


class Compilers:
    """Asks each question of a toolchain once, however many cells have it."""

    def __init__(self, project: Project) -> None:
        self._project, self._languages = project, Languages(project)
        self._calls: dict[object, Call | Unsupported | MissingPart] = {}

    def call(self, cell: Cell, language: str, relocatable: bool) -> Call:
        """Raises Unsupported or MissingPart."""
        question = (cell.toolchain, cell.targets, cell.driver, cell.codegen, language, relocatable)
        if question not in self._calls:
            own = cell.in_language(language)
            try:
                invocation = own.invocation(["-fgpu-rdc"] if relocatable else [])
                self._calls[question] = Call(own.toolchain, invocation)
            except (Unsupported, MissingPart) as obstacle:
                self._calls[question] = obstacle
        if isinstance(answer := self._calls[question], Call):
            return answer
        raise answer.with_traceback(None)

    def shares(self, cell: Cell) -> dict[Artifact, Share]:
        """Leaves out each source whose language has none of the cell's targets, and each artifact
        that loses all of its device code by that. Raises Unsupported if nothing is left."""
        if cell.unsupported:
            raise Unsupported(cell.unsupported)
        able = [n for n, each in LANGUAGES.items() if each.served(cell.targets, cell.codegen)]
        # Any compiler links what clang makes of host code, while icpx calls libraries of its own.
        for_host = [name for name in cell.languages if name in able][-1:] or [cell.language]
        shares: dict[Artifact, Share] = {}
        offloading: set[Artifact] = set()
        for artifact in self._project.artifacts.values():
            assigned = self._languages.of(artifact, artifact.sources(cell))
            sources = {
                source: language
                for source, candidates in assigned.items()
                if (language := next(filter(able.__contains__, candidates), None)) or not candidates
            }
            inside, reached = set(sources.values()), set[str]()
            for library in filter(shares.__contains__, artifact.libraries):
                merged = library.kind == "static" and library in artifact.link_inputs
                (inside if merged else reached).update(shares[library].inside)
            own = [name for name in LANGUAGES if name in inside]
            languages = own + [name for name in LANGUAGES if name in reached - inside]
            if any(assigned.values()) or not offloading.isdisjoint(artifact.libraries):
                offloading.add(artifact)
            if languages or artifact not in offloading:
                shares[artifact] = Share(sources, tuple(own), tuple(languages or for_host))
        if self._project.artifacts and not shares:
            raise LANGUAGES[cell.language].refusal(cell.targets)
        return shares

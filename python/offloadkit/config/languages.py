"""Which language each source of a project is in.

A suffix such as .cu decides. A C++ file is in the language that the config declares. Without one it
is SYCL, except beside CUDA or HIP, where it is host code unless its artifact shows signs of SYCL.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from offloadkit.config.project import Artifact, Project
from offloadkit.config.recipe import Fixed
from offloadkit.config.sources import C_SUFFIX, CXX_SUFFIXES
from offloadkit.toolchains.languages import BY_SUFFIX, LANGUAGES

# The languages that a source may be compiled as, the preferred one first. None for host code.
Candidates = tuple[str, ...]

_SIGNS_OF_SYCL = re.compile(rb"\bsycl(::|/|\.hpp|_kernel|_device)|\bSYCL_EXTERNAL|-fsycl")


class Languages:
    """Reads each file at most once, and only in a project that has CUDA or HIP."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._shows_sycl: dict[str, bool] = {}

    def in_use(self) -> tuple[str, ...]:
        """In the table's order. Sources that depend on the cell count by what is declared."""
        used: set[str] = set()
        for artifact in self._project.artifacts.values():
            sources = artifact.sources.words if isinstance(artifact.sources, Fixed) else None
            if sources:
                used.update(*self.of(artifact, sources).values())
            else:
                used.update(self._declared(artifact) or ["sycl"])
        used.update(*self._assign(self._tests, self._project.recipe.languages).values())
        return _in_order(used.intersection(LANGUAGES) or self._project.recipe.languages)

    def among(self, sources: Sequence[str]) -> tuple[str, ...]:
        """Those of sources that are in no artifact yet."""
        return _in_order(set[str]().union(*self._assign(sources, ()).values()))

    def of(self, artifact: Artifact, sources: Sequence[str]) -> Mapping[str, Candidates]:
        return self._assign(sources, self._declared(artifact))

    def _declared(self, artifact: Artifact) -> tuple[str, ...]:
        return artifact.recipe.languages or self._project.recipe.languages

    def _assign(self, sources: Sequence[str], declared: Sequence[str]) -> dict[str, Candidates]:
        assigned = {source: candidates(source, declared) for source in sources}
        cxx = [] if declared else [source for source in sources if source.endswith(CXX_SUFFIXES)]
        mixed = cxx and (self._mixed or any(assigned.values()))
        if not mixed or any(map(self._has_signs, cxx)):
            assigned |= dict.fromkeys(cxx, ("sycl",))
        return assigned

    @cached_property
    def _mixed(self) -> bool:
        return any(
            set(self._declared(artifact)) - {"sycl", "c++"}
            or (isinstance(artifact.sources, Fixed) and any(map(by_suffix, artifact.sources.words)))
            for artifact in self._project.artifacts.values()
        )

    @cached_property
    def _tests(self) -> list[str]:
        return [file for path in self._project.test_paths for file in _files(path)]

    def _has_signs(self, source: str) -> bool:
        if source not in self._shows_sycl:
            text = (self._project.folder / source).read_bytes()
            self._shows_sycl[source] = bool(_SIGNS_OF_SYCL.search(text))
        return self._shows_sycl[source]


def by_suffix(source: str) -> str | None:
    return BY_SUFFIX.get(source[source.rfind(".") :])


def naming(source: str, language: str) -> list[str]:
    """What tells clang a source's language, unless its suffix does."""
    return [] if by_suffix(source) == language else ["-x", language]


def candidates(source: str, declared: Iterable[str]) -> Candidates:
    """What the suffix and the config say. A C++ file has none unless the config names some."""
    if source.endswith(C_SUFFIX):
        return ()
    named = [LANGUAGES[name] for name in declared if name in LANGUAGES]
    if not (own := by_suffix(source)):
        return tuple(language.name for language in named)
    takers = (each.name for each in named if source.endswith(each.suffixes + each.borrows))
    return tuple(takers) or (own,)


def _in_order(names: Collection[str]) -> tuple[str, ...]:
    return tuple(name for name in LANGUAGES if name in names) or ("sycl",)


def _files(path: Path) -> Iterator[str]:
    """The sources among the tests, without what they only include and what builds have left."""
    if path.is_file():
        yield str(path)
    for folder, folders, files in os.walk(path):
        folders[:] = [f for f in folders if f not in ("Inputs", "test-output") and f[0] != "."]
        yield from (f"{folder}/{f}" for f in files if by_suffix(f) or f.endswith(CXX_SUFFIXES))

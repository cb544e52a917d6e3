"""Guesses from a folder's files which programs, libraries and tests it has."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from offloadkit.config.sources import SOURCE_SUFFIXES

_OTHER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".ipp", ".tpp", ".test")
# A folder with one of these was made by a tool.
_GENERATED = {"CMakeCache.txt", "offloadkit-result.json", "pyvenv.cfg", "replay.sh"}
# Elsewhere, a time.h of the project's own is not what <time.h> means.
_PUBLIC_FOLDERS = ("include", "inc", "src", "")
_RUN_LINE = re.compile(r"^[ \t]*(?://|;|#)?[ \t]*+RUN:", re.MULTILINE)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)[">]', re.MULTILINE)
_COMMENT_OR_LITERAL = re.compile(
    r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])'"""
)
_MAIN = re.compile(r"\b(?:int|auto)\s+main\s*\([^(){};]*\)[^{};()]*\{")


@dataclass(frozen=True)
class Group:
    """Sources that go together, and the folders in which their headers are found."""

    sources: list[PurePath] = field(default_factory=list)
    includes: set[PurePath] = field(default_factory=set)


@dataclass(frozen=True)
class Survey:
    """`programs` go by the source with main(). `shared` is what belongs to no one of them.

    Paths are relative to the folder, and `files` has all that were seen.
    """

    programs: Mapping[PurePath, Group]
    shared: Group
    tests: Sequence[PurePath]
    files: Sequence[PurePath]
    includes_hip: bool

    @property
    def sources(self) -> list[PurePath]:
        return [path for group in (self.shared, *self.programs.values()) for path in group.sources]


@dataclass(frozen=True)
class _Contents:
    includes: Sequence[tuple[str, str]]
    has_main: bool
    is_test: bool


@dataclass(frozen=True)
class _Use:
    """`user` includes `header`, which is beside it or else in the folder `searched`."""

    user: PurePath
    header: PurePath
    searched: PurePath | None


def survey(folder: Path) -> Survey:
    paths = sorted(_walk(folder))
    suffixes = (*SOURCE_SUFFIXES, *_OTHER_SUFFIXES)
    files = {path: _read(folder / path) for path in paths if path.suffix in suffixes}
    uses = list(_uses(files))
    included = {use.header for use in uses}
    sources = [path for path in files if path.suffix in SOURCE_SUFFIXES and path not in included]
    tests = _tests([path for path in files if files[path].is_test], sources)
    sources = [path for path in sources if tests.isdisjoint([path, *path.parents])]
    programs = {path: Group() for path in sources if files[path].has_main}
    found = Survey(programs, Group(), sorted(tests), paths, _includes_hip(files.values()))
    _divide(found, sources, uses)
    return found


def _walk(folder: Path) -> Iterator[PurePath]:
    for parent, folders, names in os.walk(folder):
        relative = PurePath(parent).relative_to(folder)
        if relative.parts and (relative.name == "build" or not _GENERATED.isdisjoint(names)):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        visible = (relative / name for name in names if not name.startswith("."))
        yield from (path for path in visible if (folder / path).is_file())


def _read(file: Path) -> _Contents:
    text = file.read_text(encoding="utf-8-sig", errors="surrogateescape")
    has_main = "main" in text and _MAIN.search(_COMMENT_OR_LITERAL.sub(" ", text))
    is_test = "RUN:" in text and _RUN_LINE.search(text)
    return _Contents(_INCLUDE.findall(text), bool(has_main), bool(is_test))


def _includes_hip(files: Iterable[_Contents]) -> bool:
    """HIP is often kept in .cpp or .cu files. SYCL may include it too, to call its libraries."""
    names = {name for contents in files for _, name in contents.includes}
    return "hip/hip_runtime.h" in names and names.isdisjoint(["sycl/sycl.hpp", "CL/sycl.hpp"])


def _uses(files: Mapping[PurePath, _Contents]) -> Iterator[_Use]:
    """Of several headers with one name, a file gets that which is nearest to it."""
    # By a header's spelling and a folder: where in or below that folder to search for it.
    places: dict[tuple[str, tuple[str, ...]], tuple[str, ...]] = {}
    for parts in sorted((path.parts for path in files), key=len):
        for cut in range(len(parts)):
            for depth in range(cut + 1):
                places.setdefault(("/".join(parts[cut:]), parts[:depth]), parts[:cut])
    known = {str(path): path for path in files}
    for path, contents in files.items():
        above = [path.parts[:depth] for depth in reversed(range(len(path.parts)))]
        for bracket, name in contents.includes:
            beside = os.path.normpath("/".join([*above[0], name]))
            if bracket == '"' and beside in known:
                yield _Use(path, known[beside], None)
            elif (name, ()) in places:
                searched = PurePath(*next(places[name, up] for up in above if (name, up) in places))
                if bracket == '"' or searched.name in _PUBLIC_FOLDERS:
                    yield _Use(path, searched / name, searched)


def _tests(lit_files: Collection[PurePath], sources: Collection[PurePath]) -> set[PurePath]:
    """The outermost folders that hold only tests, and the tests that lie among other sources."""
    others = (path for path in set(sources).difference(lit_files) if "Inputs" not in path.parts)
    mixed = {PurePath()}.union(*(path.parents for path in others))
    return {
        next(place for place in (*reversed(path.parents), path) if place not in mixed)
        for path in lit_files
    }


def _divide(found: Survey, sources: Sequence[PurePath], uses: Sequence[_Use]) -> None:
    """A file goes to the only program in the nearest folder with any, unless another needs it."""
    below = defaultdict(list)
    for program in found.programs:
        for folder in program.parents:
            below[folder].append(program)

    def owner(path: PurePath) -> PurePath | None:
        near = next((below[folder] for folder in path.parents if folder in below), [])
        return path if path in found.programs else near[0] if len(near) == 1 else None

    lent = {use.header for use in uses if owner(use.user) != owner(use.header)}
    # A source is taken to define what the header of its name declares.
    needed = {(owner(header), header.stem) for header in lent}
    public = {stem for main, stem in needed if main is None}
    for path in sources:
        main = owner(path)
        if main != path and ((main, path.stem) in needed or path.stem in public):
            main = None
        (found.programs[main] if main else found.shared).sources.append(path)
    for use in uses:
        main = None if use.header in lent or not found.programs else owner(use.header)
        if use.searched:
            (found.programs[main] if main else found.shared).includes.add(use.searched)

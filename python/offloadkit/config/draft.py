"""The text of a first offloadfile.py, laid out as a formatter would."""

import glob
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from offloadkit.config.checks import artifact_name
from offloadkit.config.survey import Group, Survey

_WIDTH = 88
_FEWEST_FOR_A_PATTERN = 3
_COMPILER_VARIABLE = re.compile(
    r"^[ \t]*(\w+)[ \t]*[:?]?=[ \t]*\S*?\b(?:icpx|dpcpp|clang\+\+)[ \t]*(?:#.*)?$", re.MULTILINE
)


@dataclass(frozen=True)
class Heading:
    """`axes` are the arguments of the Matrix. `languages` are those that have to be declared."""

    axes: Mapping[str, Sequence[str]]
    languages: Sequence[str]


def draft_for_cmake(heading: Heading) -> str:
    return f"{_head(heading, ())}\nproject.cmake()\n"


def draft_for_make(heading: Heading, makefile: str) -> str:
    """Gives the cell's compiler to each variable in which the Makefile names one."""
    names = dict.fromkeys(_COMPILER_VARIABLE.findall(makefile))
    entries = [f"{_quoted(name)}: cell.cxx" for name in names]
    variables = [_bracketed("variables=lambda cell: {", entries, "}", False)] if names else []
    return f"{_head(heading, ())}\n{_call('project.make', *variables)}\n"


def draft_for_sources(heading: Heading, found: Survey, name: str) -> str:
    """`name` is the project's."""
    kin = Counter(map(_pattern, found.files))

    def sources(group: Group) -> str:
        own = Counter(map(_pattern, group.sources))
        whole = {each for each in own if _FEWEST_FOR_A_PATTERN <= own[each] == kin[each]}
        names = (_pattern(path) if _pattern(path) in whole else path for path in group.sources)
        return _list("sources", dict.fromkeys(names))

    # Tests search the project's folders, and so get the headers of a project with one program.
    alone = len(found.programs) == 1
    includes = found.shared.includes.union(*(g.includes for g in found.programs.values() if alone))
    lines = [_head(heading, sorted(includes))]
    links = []
    if found.shared.sources:
        kind = "library = project.static_library" if found.programs else "project.shared_library"
        lines.append(_call(kind, _quoted(artifact_name(name)), sources(found.shared)))
        links.append("links=[library]")
    for title, group in zip(_names(found.programs, name), found.programs.values(), strict=True):
        own = [_list("includes", sorted(group.includes))] if group.includes and not alone else []
        lines.append(_call("project.executable", _quoted(title), sources(group), *own, *links))
    if found.tests:
        lines.append(_call("project.tests", *map(_quoted, found.tests)))
    return "\n".join(lines) + "\n"


def _head(heading: Heading, includes: Sequence[PurePath]) -> str:
    axes = heading.axes
    matrix = [_list(axis, values) for axis, values in axes.items() if values]
    matrix += [
        f"# {_list(axis, values)}"
        for axis, values in {"modes": ["debug", "release"], "drivers": ["old", "new"]}.items()
        if not axes.get(axis)
    ]
    arguments = [_call("Matrix", *matrix, spread=True)]
    arguments += [_list("includes", includes)] if includes else []
    arguments += [_list("language", heading.languages)] if heading.languages else []
    project = _call("project = Project", *arguments, spread=True)
    return f"from offloadkit import Matrix, Project\n\n{project}"


def _names(mains: Iterable[PurePath], project: str) -> Iterator[str]:
    taken: Counter[str] = Counter()
    for main in mains:
        words = (project, *main.parent.parts, main.stem)
        name = next((w for w in reversed(words) if w.lower() not in ("main", "src")), "app")
        name = wanted = artifact_name(name)
        while name in taken:
            taken[wanted] += 1
            name = f"{wanted}_{taken[wanted]}"
        taken[name] = 1
        yield name


def _pattern(path: PurePath) -> str:
    return f"{glob.escape(str(path.parent))}/*{path.suffix}".removeprefix("./")


def _call(function: str, *arguments: str, spread: bool = False) -> str:
    return _bracketed(f"{function}(", arguments, ")", spread)


def _list(keyword: str, values: Iterable[object]) -> str:
    return _bracketed(f"{keyword}=[", [*map(_quoted, values)], "]", spread=False)


def _bracketed(opening: str, items: Sequence[str], closing: str, spread: bool) -> str:
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) <= _WIDTH and "\n" not in line and not spread:
        return line
    body = "".join(f"\n{item}," for item in items).replace("\n", "\n    ")
    return f"{opening}{body}\n{closing}"


def _quoted(value: object) -> str:
    text = repr(str(value))
    return text if '"' in text or "\\'" in text else f'"{text[1:-1]}"'

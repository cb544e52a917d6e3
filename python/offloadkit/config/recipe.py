"""The includes, defines and flags of a project or an artifact, which may depend on the cell."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, TypeVar

from offloadkit.config.cell import Cell
from offloadkit.config.checks import choice, strings
from offloadkit.config.flags import checked_flags
from offloadkit.config.origin import Origin, blame
from offloadkit.config.sources import command_path
from offloadkit.errors import UsageError
from offloadkit.toolchains.languages import LANGUAGES

_T = TypeVar("_T")
PerCell: TypeAlias = _T | Callable[[Cell], _T]
Words: TypeAlias = PerCell[Sequence[str | os.PathLike[str]]]
Defines: TypeAlias = PerCell[Mapping[str, str | float | None] | Sequence[str]]
Names: TypeAlias = str | Sequence[str]
WordsOfCell: TypeAlias = Callable[[Cell], tuple[str, ...]]

_MACRO = re.compile(r"[^\W\d]\w*(\(.*\))?(=.*)?", re.DOTALL)


@dataclass(frozen=True)
class Fixed:
    """Words that are the same in every cell, and so are known before there is one."""

    words: tuple[str, ...]

    def __call__(self, _: Cell) -> tuple[str, ...]:
        return self.words


@dataclass(frozen=True)
class Recipe:
    """Each function gives the words that a cell's commands get. `languages` are as declared."""

    includes: WordsOfCell
    defines: WordsOfCell
    flags: WordsOfCell
    link_flags: WordsOfCell
    languages: tuple[str, ...]


def make_recipe(
    folder: Path,
    includes: Words,
    defines: Defines,
    flags: Words,
    link_flags: Words,
    language: Names = (),
) -> Recipe:
    return Recipe(
        includes=per_cell(includes, lambda value: _include_flags(value, folder)),
        defines=per_cell(defines, _define_flags),
        flags=per_cell(flags, lambda value: checked_flags("flags", value)),
        link_flags=per_cell(link_flags, lambda value: checked_flags("link_flags", value)),
        languages=language_names(language),
    )


def language_names(declared: Names) -> tuple[str, ...]:
    words = strings("language", declared.split(",") if isinstance(declared, str) else declared)
    return tuple(choice("language", word.strip(), (*LANGUAGES, "c++")) for word in words)


def per_cell(value: object, check: Callable[[object], tuple[str, ...]]) -> WordsOfCell:
    """Checks a plain value now, and what a function returns once there is a cell to give it."""
    if not callable(value):
        return Fixed(check(value))
    origin = Origin.of_caller()

    def evaluate(cell: Cell) -> tuple[str, ...]:
        with blame(origin):
            return check(value(cell))

    return evaluate


def _include_flags(includes: object, folder: Path) -> tuple[str, ...]:
    return tuple(f"-I{command_path(path, folder)}" for path in strings("includes", includes))


def _define_flags(defines: object) -> tuple[str, ...]:
    if isinstance(defines, Mapping):
        defines = [_definition(name, value) for name, value in defines.items()]
    words = strings("defines", defines)
    for word in words:
        if not _MACRO.fullmatch(word):
            raise UsageError(f'{word!r} does not define a macro; write defines={{"NAME": 1}}')
    return tuple(f"-D{word}" for word in words)


def _definition(name: object, value: object) -> str:
    if value is None:
        return f"{name}"
    if not isinstance(value, str | int | float):
        raise UsageError(
            f"the macro {name} has the value {value!r}; give a string, a number or None, or make "
            "the whole of defines a function of the cell"
        )
    return f"{name}={int(value) if isinstance(value, bool) else value}"

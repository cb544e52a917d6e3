"""Checks of the values in a config. Each raises a UsageError that names the cure."""

import os
import re
from collections.abc import Collection, Iterable, Mapping

from offloadkit.errors import UsageError, suggestion

_NAME = re.compile(r"\w[\w.+-]*")


def choice(what: str, word: str, choices: Collection[str]) -> str:
    """The one of `choices` that `word` spells, in any letter case."""
    if word in choices:
        return word
    for candidate in choices:
        if candidate.lower() == word.lower():
            return candidate
    raise UsageError(f"unknown {what} {word!r}; {suggestion(word, choices)}")


def items(what: str, values: object) -> tuple[object, ...]:
    """Refuses a string, which would fall into letters, and a set, whose order changes."""
    if isinstance(values, str | os.PathLike):
        raise UsageError(f"{what} must be a list; write {os.fspath(values).split()!r}")
    if not isinstance(values, Iterable) or isinstance(values, Mapping | set | frozenset):
        raise UsageError(f"{what} must be a list, not {values!r}; write it as [...]")
    return tuple(values)


def strings(what: str, values: object) -> tuple[str, ...]:
    """A list of strings or paths, as strings."""
    words = []
    for value in items(what, values):
        word = os.fspath(value) if isinstance(value, os.PathLike) else value
        if not isinstance(word, str) or not word or "\0" in word:
            raise UsageError(f"{what} holds {value!r}; list only strings that are not empty")
        words.append(word)
    return tuple(words)


def file_name(what: str, name: object) -> str:
    """A name that becomes part of the name of a file or folder."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise UsageError(
            f"{name!r} cannot be the name of {what}; use a string of letters, digits and _ . + -"
        )
    return name


def artifact_name(text: str) -> str:
    """The nearest to `text` that `file_name` accepts."""
    return "_".join(_NAME.findall(text)) or "app"

"""RUN lines as lit's shell takes them, made safe for paths with spaces or quotes.

lit pastes paths into a line unquoted. Here a path's special characters are hidden as private-use
characters until the line has been parsed.
"""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from lit import ShCommands, ShUtil

from offloadkit.toolchains.stand_in import LAUNCHER

VIEWER = "offloadkit.testing.views"

_SPECIAL = " \t'\"\\;&|<>*?%#!"
_HIDE = {ord(character): 0xF0000 + ord(character) for character in _SPECIAL}
_REVEAL = {hidden: plain for plain, hidden in _HIDE.items()}
_ESCAPE = {hidden: f"\\{chr(plain)}" for plain, hidden in _HIDE.items()}
# A shell needs no escape for this one, and would keep the backslash inside quotes.
_ESCAPE[_HIDE[ord("%")]] = "%"


def hide(path: object) -> str:
    return str(path).translate(_HIDE)


def join(words: Iterable[str]) -> str:
    """Words as part of a line, out of the reach of further substitutions."""
    return shlex.join(words).replace("%", hide("%"))


def readable(line: str) -> str:
    """The line as it would be typed."""
    return line.translate(_ESCAPE)


def parse(line: str, *, pipefail: bool = True) -> Any:
    """lit's tree of a line that is not empty. Raises ValueError."""
    try:
        tree = ShUtil.ShParser(line, False, pipefail).parse()
    except Exception:  # Its lexer fails in several ways.
        raise ValueError(f"lit's shell cannot parse: {readable(line)}") from None
    for command in commands(tree):
        command.args = [_revealed(word) for word in command.args]
        command.redirects = [(operator, _revealed(file)) for operator, file in command.redirects]
    return tree


def unparse(pipeline: Any) -> str:
    def spell(word: Any) -> str:
        return word.pattern if isinstance(word, ShCommands.GlobItem) else shlex.quote(word)

    def spell_command(command: Any) -> str:
        redirects = (
            f"{''.join(map(str, reversed(operator)))}{spell(file)}"
            for operator, file in command.redirects
        )
        return " ".join([*map(spell, command.args), *redirects])

    return " | ".join(map(spell_command, pipeline.commands))


def pipelines(tree: Any) -> Iterator[Any]:
    if isinstance(tree, ShCommands.Seq):
        yield from pipelines(tree.lhs)
        yield from pipelines(tree.rhs)
    else:
        yield tree


def commands(tree: Any) -> Iterator[Any]:
    return (command for pipeline in pipelines(tree) for command in pipeline.commands)


def words_of(command: Any) -> list[str]:
    return [str(word) for word in command.args]


def program_of(command: Any) -> str:
    """The name of the program that a command runs, past `env` and `not`."""
    prefix = re.compile(r"env|not|!|-.*|\w+=.*", re.DOTALL)
    words = words_of(command)
    own = (w for before, w in zip(["", *words], words, strict=False) if before != "-u")
    return next((word for word in own if not prefix.fullmatch(word)), "").rpartition("/")[2]


def compiles(command: Any) -> bool:
    return any(word == VIEWER or word.endswith(f"/{LAUNCHER}") for word in words_of(command))


def _revealed(word: Any) -> Any:
    if isinstance(word, ShCommands.GlobItem):
        return ShCommands.GlobItem(word.pattern.translate(_REVEAL))
    return word.translate(_REVEAL)

"""Ties an error to the line of the config that caused it."""

import contextlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from offloadkit.errors import UsageError, suggestion

_UNKNOWN_KEYWORD = re.compile(r"(\w+)\.(\w+)\(\) got an unexpected keyword argument '(\w+)'")


@dataclass(frozen=True)
class Origin:
    """A line of a config, or the whole file if `line` is 0."""

    file: str
    line: int = 0

    @staticmethod
    def of_caller() -> "Origin | None":
        """Where the innermost code outside offloadkit stands; None if offloadkit alone runs."""
        frame = sys._getframe()
        while frame.f_back and frame.f_globals.get("__name__", "").startswith("offloadkit."):
            if frame.f_globals["__name__"].startswith("offloadkit.cli"):
                return None
            frame = frame.f_back
        return Origin(frame.f_code.co_filename, frame.f_lineno)


@contextlib.contextmanager
def blame(origin: Origin | None) -> Iterator[None]:
    """Turns whatever the block raises into a UsageError that quotes a line of the config.

    That is the innermost line of `origin`'s file that was running, or else `origin` itself.
    """
    try:
        yield
    except (Exception, SystemExit) as error:
        if origin is None:
            raise
        raise UsageError(_describe(error, origin)) from None


def _describe(error: BaseException, origin: Origin) -> str:
    import linecache
    import traceback

    file, line = origin.file, origin.line
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename == file:
            line = number
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        file, line = error.filename, error.lineno
    message = str(error) if isinstance(error, UsageError) else _explain(error)
    if not line:
        return f"{file}: {message}"
    return f"{file}:{line}: {message}\n{line:>5} | {linecache.getline(file, line).strip()}"


def _explain(error: BaseException) -> str:
    """Python's own words for an error, and a cure."""
    import inspect

    import offloadkit

    words = error.msg if isinstance(error, SyntaxError) else str(error)
    cure = "correct this line"
    if isinstance(error, NameError) and error.name in offloadkit.__all__:
        cure = f"add `from offloadkit import {error.name}`"
    elif isinstance(error, ImportError) and error.name == "offloadkit":
        cure = f"choose from {', '.join(offloadkit.__all__)}"
    elif isinstance(error, AttributeError) and error.name:
        cure = suggestion(error.name, [name for name in dir(error.obj) if name[0] != "_"])
    elif (call := _UNKNOWN_KEYWORD.match(words)) and call[1] in offloadkit.__all__:
        method = getattr(getattr(offloadkit, call[1]), call[2])
        cure = suggestion(call[3], list(inspect.signature(method).parameters)[1:])
    return f"{type(error).__name__}: {words}; {cure}"

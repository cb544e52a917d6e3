"""Colours and quantities for the terminal. A build with nothing to do cannot afford rich."""

import os
import sys

WIDTH = 80

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}


def is_terminal() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def paint(text: str, style: str) -> str:
    if not is_terminal() or os.environ.get("NO_COLOR"):
        return text
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m"


def wrapped(prose: str, indent: int, width: int = WIDTH) -> str:
    """Later lines are indented. Paths and options stay whole."""
    import textwrap

    return textwrap.fill(
        prose, width, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False
    )


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def size(number: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if number < 1024:
            return f"{number:.{0 if unit == 'B' else 1}f} {unit}"
        number /= 1024
    return f"{number:.1f} TiB"


def short_path(path: str | os.PathLike[str]) -> str:
    """Relative to the current folder if it lies inside it."""
    return os.fspath(path).removeprefix(f"{os.getcwd()}/")  # noqa: PTH109

"""Makes what compilers and users wrote fit to be shown."""

import re
from collections.abc import Sequence

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_UNPRINTABLE = re.compile("[^\t\n -~\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def printable(text: str) -> str:
    """Without what would steer a terminal, or what XML and UTF-8 cannot hold."""
    return _UNPRINTABLE.sub("\ufffd", _COLOUR.sub("", text).replace("\r\n", "\n"))


def first_few(items: Sequence[str], most: int) -> list[str]:
    """Ends with the number of those that are left out."""
    rest = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return [*items[:most], *rest]

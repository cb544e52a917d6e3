"""Picks out of compilers' output what has not been shown yet.

Each cell compiles each source, for the device and for the host, so most warnings come many times.
"""

import re

_SEQUEL = re.compile(r"\s|\d+ \||(\S.*?: )?note: ")
_CHATTER = re.compile(r"\s*$|\d+ warnings? generated|Build succeeded|Compilation from IR")


class Warnings:
    def __init__(self) -> None:
        self._shown: set[str] = set()

    def unseen(self, output: str, cell_folder: str) -> str:
        """The diagnostics in `output` that no earlier call had, in this cell or another."""
        fresh = []
        for diagnostic in _diagnostics(output):
            if (key := diagnostic.replace(cell_folder, "")) not in self._shown:
                self._shown.add(key)
                fresh.append(diagnostic)
        return "\n".join(fresh)


def _diagnostics(output: str) -> list[str]:
    """Each warning with the includes that lead to it, its source lines and its notes."""
    diagnostics: list[list[str]] = [[]]
    includes: list[str] = []
    for line in output.splitlines():
        if line.startswith("In file included from "):
            includes.append(line)
        elif not _CHATTER.match(line):
            if not _SEQUEL.match(line):
                diagnostics.append([])
            diagnostics[-1] += [*includes, line]
            includes = []
    return ["\n".join(lines) for lines in diagnostics if lines]

"""The commands that a project's build tool ran, and whether they are those of their cell."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from offloadkit._core import Record, with_response_files
from offloadkit.build.graph import Step
from offloadkit.config import Cell
from offloadkit.errors import UsageError
from offloadkit.projects.site import Flags
from offloadkit.projects.tree import is_code
from offloadkit.toolchains import parse_target

_NOT_LINKING = frozenset({"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"})
_DRIVERS = {"--offload-new-driver": "new", "--no-offload-new-driver": "old"}
_ARCH = re.compile(r"(?:^|\s)(?:--offload-arch=|--cuda-gpu-arch=|-device[\s=]+)(\S+)")
_OPTIMISATION = re.compile(r"-O([0-9sgz]?|fast)")
_DEBUG_INFO = re.compile(r"-g([0-3]|gdb[0-3]?|dwarf(-\d)?|line-tables-only)?")


@dataclass(frozen=True)
class Departure:
    """The project's `flag` gives a command another value of `axis` than its cell has."""

    step: Step
    axis: str
    flag: str


def step_of(record: Record, folder: Path) -> Step:
    """`folder` is that of the build, from which outputs are named."""
    argv, cwd = record.argv, str(record.cwd)
    words = with_response_files(argv, cwd)
    sources = [word for word in words if is_code(word) and not word.startswith("-")]
    compiles = bool(sources) and not _NOT_LINKING.isdisjoint(words)
    default = f"{Path(sources[-1]).stem}.o" if compiles else "a.out"
    named = _last([value for option, value in pairwise(words) if option == "-o"])
    # Other options start with -o too, but name no file that was written.
    joined = [w[2:] for w in words if w.startswith("-o") and record.cwd / w[2:] in record.outputs]
    output = os.path.normpath(f"{record.cwd / (named or _last(joined) or default)}")
    if compiles:
        return Step("compile", sources[-1], tuple(argv), output, cwd=cwd)
    return Step("link", output.removeprefix(f"{folder}/"), tuple(argv), output, cwd=cwd)


def offloads(step: Step, language: str) -> bool:
    words = with_response_files(step.argv, step.cwd)
    if language != "sycl":
        return any(word.startswith("--offload-arch=") for word in words)
    return _last([word for word in words if word in ("-fsycl", "-fno-sycl")]) == "-fsycl"


def departures(step: Step, cell: Cell, flags: Flags) -> Iterator[Departure]:
    """Of a command that offloads. Flags that the user gave offloadkit are never departures."""
    words = with_response_files(step.argv, step.cwd)
    ours = [*flags.invocation.link_flags, *flags.mode, *flags.first, *flags.last]
    if flag := _other_target(words, cell, ours):
        yield Departure(step, "target", flag)
    if (flag := _last([w for w in words if w in _DRIVERS])) and _DRIVERS[flag] != cell.driver:
        yield Departure(step, "driver", flag)
    if any(map(is_code, words)):
        for pattern, off in ((_OPTIMISATION, ("-O0", "-Og")), (_DEBUG_INFO, ("-g0", ""))):
            flag, wanted = (_last([*filter(pattern.fullmatch, each)]) for each in (words, ours))
            # More debug info than the mode asks for changes no code.
            if wanted and (flag in off) != (wanted in off):
                yield Departure(step, "mode", flag)


def _other_target(words: Sequence[str], cell: Cell, ours: Sequence[str]) -> str | None:
    archs = {arch for target in cell.targets for arch in target.archs}
    if flag := _last([word for word in words if word.startswith("-fsycl-targets=")]):
        names = flag.partition("=")[2].split(",")
        try:
            targets = [*map(parse_target, names)]
        except UsageError:
            return flag
        # A triple leaves the arch to other flags, where an alias names it.
        aliased = {a for n, t in zip(names, targets, strict=True) if "_gpu_" in n for a in t.archs}
        if {t.name for t in targets} != {t.name for t in cell.targets} or aliased - archs:
            return flag
    for word in words:
        named = (arch for listed in _ARCH.findall(word) for arch in listed.lower().split(","))
        if word not in ours and not archs.issuperset(named):
            return word
    return None


def _last(words: Sequence[str]) -> str:
    return words[-1] if words else ""

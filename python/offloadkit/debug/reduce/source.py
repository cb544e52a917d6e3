"""Shrinks source code, and any other text, with C-Vise."""

import re
from pathlib import PurePath

from offloadkit.debug.minimal import minimal
from offloadkit.debug.reduce.external import TEST, run_reducer
from offloadkit.debug.reduce.reduction import NoReducer, Reduction
from offloadkit.toolchains.reducers import find_cvise

_SOURCE = re.compile(r"\.(c|cc|cpp|cxx|cu|hip|sycl|ii?|h|hh|hpp|cuh)", re.IGNORECASE)
_MARKER = re.compile(rb'(?m)^# \d+ ".*\n')


def is_text(content: bytes) -> bool:
    return bool(content) and b"\0" not in content


def drop_includes(reduction: Reduction, name: str) -> None:
    """Drops what whole includes brought into preprocessed source, the outermost first."""
    for depth in (1, 2, 3):
        parts = _split_at_includes(reduction.inputs[name], depth)
        included = range(1, len(parts), 2)

        def suffices(kept: list[int], parts: list[bytes] = parts) -> bool:
            positions = sorted([*range(0, len(parts), 2), *kept])
            return reduction.offer_file(name, b"".join(parts[at] for at in positions))

        minimal(included, suffices, reduction.jobs)
    reduction.offer_file(name, _MARKER.sub(b"", reduction.inputs[name]))


def shrink_text(reduction: Reduction, name: str) -> None:
    if not (program := find_cvise()):
        raise NoReducer("C-Vise was not found; run `offloadkit toolchain install cvise`")
    is_source = _SOURCE.fullmatch(PurePath(name).suffix)
    file = "input.cpp" if is_source else "input.txt"
    argv = [str(program), "--n", str(reduction.jobs), "--tidy", "--shaddap", "--skip-key-off"]
    argv += [] if is_source else ["--not-c"]
    run_reducer(reduction, name, reduction.inputs[name], file, [*argv, TEST, file])


def _split_at_includes(text: bytes, depth: int) -> list[bytes]:
    """The parts at odd positions are the includes that are nested `depth` deep, markers and all."""
    cuts, level = [0], 0
    for marker in _MARKER.finditer(text):
        flags = marker[0].rpartition(b'"')[2].split()
        if b"1" in flags:
            level += 1
            cuts += [marker.start()] * (level == depth)
        elif b"2" in flags:
            cuts += [marker.end()] * (level == depth)
            level -= 1
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]

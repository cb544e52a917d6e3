"""A build's timeline in the Trace Event Format, which Perfetto and chrome://tracing open.

Each cell is a process. Slices on one thread have to nest, and stages run side by side, so commands,
their stages and the programs inside those each get as many threads as were busy at once.
"""

import heapq
import itertools
from collections.abc import Iterator

from offloadkit._core import Record
from offloadkit.build import BuildResult, CellResult

_LEVELS = ("commands", "stages", "inner stages")
_MICROSECONDS = 1_000_000


def trace_document(result: BuildResult, start: float) -> dict[str, object]:
    """`start` is when the build began, in seconds since the epoch."""
    events = [
        event
        for process, cell in enumerate(result.cells, 1)
        for event in _cell_events(cell, process, start)
    ]
    return {"displayTimeUnit": "ms", "traceEvents": events}


def _cell_events(cell: CellResult, process: int, start: float) -> Iterator[dict[str, object]]:
    yield {"ph": "M", "name": "process_name", "pid": process, "args": {"name": cell.graph.cell.id}}
    threads = itertools.count(1)
    slices = [(f"{step.action} {step.subject}", record) for step, record in cell.attempted]
    for depth in itertools.count():
        # A step that was up to date has no time of its own in this build.
        slices = sorted((s for s in slices if s[1].started >= start), key=lambda s: s[1].started)
        if not slices:
            return
        lanes: list[tuple[int, int]] = []  # A heap of (busy until, thread).
        for name, record in slices:
            begin = round((record.started - start) * _MICROSECONDS)
            length = round(record.seconds * _MICROSECONDS)
            if lanes and lanes[0][0] <= begin:
                _, thread = heapq.heappop(lanes)
            else:
                thread, level = next(threads), {"name": _LEVELS[min(depth, len(_LEVELS) - 1)]}
                yield {
                    "ph": "M",
                    "name": "thread_name",
                    "pid": process,
                    "tid": thread,
                    "args": level,
                }
            heapq.heappush(lanes, (begin + length, thread))
            place = {"pid": process, "tid": thread, "ts": begin, "dur": length}
            yield {"ph": "X", "name": name, "cat": record.kind, **place, "args": _details(record)}
        slices = [(f"{c.kind} ({c.tool})", c) for _, record in slices for c in record.children]


def _details(record: Record) -> dict[str, object]:
    return {
        "ok": record.ok,
        "reused": record.reused,
        "reason": record.reason,
        "peak_memory": record.peak_memory,
    }

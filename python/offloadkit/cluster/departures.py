"""Finds where a worker's tools read something else than they would have read on the client.

No survey can know beforehand which headers and variables a build will read. Its receipts do.
"""

import re
from collections.abc import Iterator

from offloadkit import _core
from offloadkit.build import CellResult

# Machines of one site differ in these, and in the patch level of their libraries.
_MACHINES_VARIABLE = re.compile(r"HOME|HOSTNAME|TE?MP|(XDG|HWLOC|TBB|KMP|(SYCL|DPCPP)_CPU)_.*")
_MACHINES_FILE = re.compile(r"/etc/.*|(/usr)?/lib(32|64)?/(.*/)?[^/]*\.so[.\d]*")


def departures(cell: CellResult, receipts: _core.Receipts, start: float) -> Iterator[str]:
    """Each in words. A file that was saved after `start` is the next build's business."""
    graph = cell.graph
    made = [step.output for step, record in cell.attempted if record.ok]
    for kind, name in receipts.departures(made, str(graph.cwd), graph.env, str(graph.folder)):
        path = graph.cwd / name
        if kind == "variable":
            if not _MACHINES_VARIABLE.fullmatch(name):
                yield f"its tools read ${name}, which differs there; add --worker-env {name}"
        # Drivers look for many installations that they do not use.
        elif path.is_relative_to(graph.cwd) or (
            kind == "content" and not _MACHINES_FILE.fullmatch(name)
        ):
            nearest = next(each for each in (path, *path.parents) if each.exists())
            if nearest.stat().st_ctime < start:
                yield f"{path} {'differs there' if kind == 'content' else 'is on one side only'}"

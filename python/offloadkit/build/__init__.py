"""Builds a project in its cells: plain commands in, a verdict for each cell out."""

from offloadkit.build.graph import CellGraph, Step, make_graphs
from offloadkit.build.result import BuildResult, CellResult
from offloadkit.build.run import Listener, run_build

__all__ = [
    "BuildResult",
    "CellGraph",
    "CellResult",
    "Listener",
    "Step",
    "make_graphs",
    "run_build",
]

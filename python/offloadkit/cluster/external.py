"""What it takes to build the cells of a CMake or Make project on a worker."""

import copy
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from offloadkit.build import CellGraph
from offloadkit.config import Cell, Matrix, Project
from offloadkit.projects.site import Compilers, Flags, Site
from offloadkit.projects.tree import Tree, is_code

_T = TypeVar("_T")
_RULES = re.compile(r"(CMakeLists\.txt|[Mm]akefile|\.(cmake|mk|in))$")


@dataclass(frozen=True)
class _Answers(Generic[_T]):
    """Stands in for a function of the config."""

    by_id: Mapping[str, _T]

    def __call__(self, cell: Cell) -> _T:
        return self.by_id[cell.id]


def sendable(project: Project, graphs: Sequence[CellGraph]) -> Project:
    """The project without the config's code, which only ever runs on the client."""
    assert project.external
    cells = [
        Compilers(graph, Site(graph.folder), Flags.of(project, graph), "", None, False).cell
        for graph in graphs
        if not graph.obstacle
    ]

    def answered(owner: Any, *names: str) -> Any:
        functions: dict[str, Callable[[Cell], object]] = {n: getattr(owner, n) for n in names}
        answers = {n: _Answers({c.id: call(c) for c in cells}) for n, call in functions.items()}
        return replace(owner, **answers)

    sent = copy.copy(project)
    sent.matrix, sent.chosen_cluster = Matrix(), None
    sent.recipe = answered(project.recipe, "includes", "defines", "flags", "link_flags")
    sent.external = answered(project.external, "options", "env")
    return sent


def sources(project: Project) -> list[str]:
    assert project.external
    tree = Tree.read(project.external.source)
    return [str(tree.root / name) for name in tree.files if is_code(name) or _RULES.search(name)]

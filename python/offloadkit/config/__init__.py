"""What an offloadfile.py describes: a project and the matrix of cells to build it in."""

from offloadkit.config.cell import Cell
from offloadkit.config.expand import Overrides, expand
from offloadkit.config.load import CONFIG_NAME, load_project
from offloadkit.config.matrix import Matrix
from offloadkit.config.project import Artifact, Project

__all__ = [
    "CONFIG_NAME",
    "Artifact",
    "Cell",
    "Matrix",
    "Overrides",
    "Project",
    "expand",
    "load_project",
]

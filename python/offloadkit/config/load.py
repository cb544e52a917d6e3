"""Runs an offloadfile.py and returns its project."""

import contextlib
import itertools
import runpy
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from offloadkit.config.origin import Origin, blame
from offloadkit.config.project import Project
from offloadkit.errors import UsageError

CONFIG_NAME = "offloadfile.py"


def load_project(folder: Path) -> Project:
    """The config runs in its own folder, and can import the modules that lie beside it."""
    folder = folder.resolve()
    file = str(folder / CONFIG_NAME)
    sys.path.append(str(folder))
    with blame(Origin(file)), contextlib.chdir(folder):
        names = runpy.run_path(file, run_name="offloadfile")
        projects = {value for value in names.values() if isinstance(value, Project)}
        if not projects:
            raise UsageError("there is no project; add `project = Project(Matrix(...))`")
        if len(projects) > 1:
            raise UsageError("there are several projects; keep one in each config")
    return projects.pop()


def nearest_project(folder: Path) -> Project:
    """That of the nearest config in `folder` or above it, or else an empty one."""
    for candidate in (folder, *trusted_parents(folder)):
        if (candidate / CONFIG_NAME).is_file():
            return load_project(candidate)
    return Project(folder=folder)


def trusted_parents(folder: Path) -> Iterator[Path]:
    """Configs are code, so the search for one ends at a folder where anyone may write."""
    return itertools.takewhile(lambda up: not up.stat().st_mode & stat.S_IWOTH, folder.parents)

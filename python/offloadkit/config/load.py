"""Runs an offloadfile.py and returns its project."""

import contextlib
import runpy
import sys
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

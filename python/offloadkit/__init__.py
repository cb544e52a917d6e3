"""Build, test and debug GPU offload code across vendors, modes and drivers."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from offloadkit._core import EngineError, Record, Settings, Stage
    from offloadkit._core import Plan as plan
    from offloadkit.config import Cell, Matrix, Project
    from offloadkit.config.external import ProjectCell

__all__ = [
    "Cell",
    "EngineError",
    "Matrix",
    "Project",
    "ProjectCell",
    "Record",
    "Settings",
    "Stage",
    "plan",
]

# Every command imports this package, so its names are imported on first use.
_HOMES = {
    "Cell": ("config", "Cell"),
    "EngineError": ("_core", "EngineError"),
    "Matrix": ("config", "Matrix"),
    "Project": ("config", "Project"),
    "ProjectCell": ("config.external", "ProjectCell"),
    "Record": ("_core", "Record"),
    "Settings": ("_core", "Settings"),
    "Stage": ("_core", "Stage"),
    "plan": ("_core", "Plan"),
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, attribute = _HOMES[name]
        return getattr(importlib.import_module(f"{__name__}.{module}"), attribute)

    def __dir__():
        return __all__

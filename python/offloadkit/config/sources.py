"""Finds a project's sources, and names them as its commands will.

Commands run in the project's folder. A file inside it is named relative to it, so that the cache's
keys do not depend on where the project lies.
"""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from offloadkit.errors import UsageError, suggestion
from offloadkit.toolchains.languages import BY_SUFFIX

C_SUFFIX = ".c"
CXX_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP", ".CC", ".CXX", ".C++")
SOURCE_SUFFIXES = (C_SUFFIX, *CXX_SUFFIXES, *BY_SUFFIX)


def find_sources(patterns: Iterable[str], folder: Path) -> tuple[str, ...]:
    """Each source once, in the order of the patterns, and sorted within one."""
    sources = [source for pattern in patterns for source in _matches(pattern, folder)]
    if not sources:
        raise UsageError("there are no sources; list at least one")
    for source in sources:
        if not source.endswith(SOURCE_SUFFIXES):
            raise UsageError(
                f"{source} is not a C or C++ source; list only files that end in .cpp, .cc, .cxx, "
                ".c, .cu or .hip, and pass objects and libraries as flags"
            )
    return tuple(dict.fromkeys(command_path(source, folder) for source in sources))


def command_path(path: str, folder: Path) -> str:
    """How a command that runs in `folder` names `path`."""
    if ".." in path:
        # Only the file system knows where ".." leads from a symbolic link.
        before, up, after = f"{path}/".rpartition("../")
        real = f"{(folder / (before + up)).resolve()}/{after}"
        path = real if path.startswith("/") else os.path.relpath(real, folder)
    path = f"{os.path.normpath(path)}/".removeprefix(f"{folder}/").removesuffix("/") or "."
    return f"./{path}" if path.startswith(("-", "@")) else path


def _matches(pattern: str, folder: Path) -> list[str]:
    path = folder / pattern
    if path.is_file():
        return [pattern]
    if path.is_dir():
        raise UsageError(f"{pattern} is a folder; write {str(Path(pattern, '*.cpp'))!r}")
    if found := glob.glob(pattern, root_dir=folder, recursive=True):  # noqa: PTH207
        return sorted(found)
    neighbours = sorted(
        str(Path(pattern).parent / file.name)
        for file in path.parent.glob("*")
        if file.suffix in SOURCE_SUFFIXES
    )
    cure = suggestion(pattern, neighbours) if neighbours else "correct the path"
    raise UsageError(f"there is no source {pattern} in {folder}; {cure}")

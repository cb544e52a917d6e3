"""One path that acts as a compiler with the launcher in front of it."""

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path

from offloadkit.errors import UsageError

LAUNCHER = "offloadkit-launch"
_OPENING = b"#!/bin/sh\n# A compiler's stand-in, written by offloadkit.\n"


def find_launcher() -> str:
    folders = [sysconfig.get_path("scripts"), str(Path(sys.argv[0]).parent), *os.get_exec_path()]
    if launcher := shutil.which(LAUNCHER, path=os.pathsep.join(folders)):
        return str(Path(launcher).absolute())
    raise UsageError(f"{LAUNCHER} is neither beside offloadkit nor on PATH; install it again")


def is_stand_in(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING


def write_stand_in(
    path: Path, compiler: Path, flags: Sequence[str] = (), env: Mapping[str, str] | None = None
) -> None:
    """`flags` come before the caller's arguments. An unchanged stand-in keeps its time."""
    if (path.exists() or path.is_symlink()) and not (path.is_file() and is_stand_in(path)):
        raise UsageError(f"{path} exists and is no stand-in; name another file")
    lines = [f"export {shlex.quote(f'{name}={value}')}" for name, value in (env or {}).items()]
    lines.append(f'exec {shlex.join([find_launcher(), str(compiler.absolute()), *flags])} "$@"\n')
    script = _OPENING + os.fsencode("\n".join(lines))
    if path.exists() and path.read_bytes() == script:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    # A build may be running the old one.
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(script)
    draft.chmod(0o755)
    draft.replace(path)

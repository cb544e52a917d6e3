"""Private folders of installed packages, which are either complete or ignored.

The build of offloadkit itself runs this file as a script, so it imports nothing of the package:

    python -P prefix.py NAME SPEC...

installs conda-forge packages into the user's cache, once, and prints their folder.
"""

import fcntl
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

# Written first, to prove that the folder is ours to clear, and renamed last.
_UNFINISHED = ".offloadkit-unfinished"
_COMPLETE = ".offloadkit-complete"


def toolchain_folder() -> Path:
    """Where `offloadkit toolchain install` puts one prefix for each part."""
    if named := os.environ.get("OFFLOADKIT_TOOLCHAIN_DIR"):
        return Path(named).expanduser().absolute()
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "offloadkit"


def is_complete(prefix: Path) -> bool:
    return (prefix / _COMPLETE).exists()


def create(prefix: Path, fill: Callable[[Path], None]) -> None:
    """Has `fill` populate `prefix`, unless it is complete or another process completes it first.

    Packages record where they are installed, so they cannot be unpacked elsewhere and moved.
    Raises FileExistsError rather than touch files that someone else put there.
    """
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with prefix.with_name(f".{prefix.name}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"Waiting for another installation into {prefix}", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        if is_complete(prefix):
            return
        prefix.mkdir(exist_ok=True)
        leftovers = set(prefix.iterdir())
        marker = prefix / _UNFINISHED
        if leftovers and marker not in leftovers:
            raise FileExistsError(f"{prefix} holds files that offloadkit did not install; move it")
        marker.touch()
        for path in leftovers - {marker}:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        fill(prefix)
        marker.rename(prefix / _COMPLETE)


def fill_from_conda(specs: Sequence[str], prefix: Path) -> None:
    """Installs conda-forge packages. They are unpacked beside `prefix` and hard-linked into it."""
    import multiprocessing

    # rattler's threads can abort an interpreter that is shutting down. A forked one never does.
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=lambda: writer.send(_run_rattler(specs, prefix)), daemon=True)
    child.start()
    writer.close()
    try:
        error = reader.recv()
    except EOFError:
        error = "the installer ended early"
    finally:
        child.kill()
        child.join()
    if error:
        raise OSError(error)


def _run_rattler(specs: Sequence[str], prefix: Path) -> str:
    """Gives the error, if there is one."""
    import asyncio
    import signal

    import rattler
    from rattler.exceptions import GatewayError, InstallerError, SolverError

    async def solve_and_install() -> None:
        downloads = prefix.parent / ".downloads"
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads / "packages")

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        asyncio.run(solve_and_install())
    except (OSError, GatewayError, InstallerError, SolverError) as error:
        return str(error)
    return ""


if __name__ == "__main__":
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "offloadkit-build" / sys.argv[1]
    create(folder, lambda prefix: fill_from_conda(sys.argv[2:], prefix))
    print(folder)

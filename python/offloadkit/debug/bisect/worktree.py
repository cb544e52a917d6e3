"""A git worktree of offloadkit's own, which lasts from one bisection to the next."""

import contextlib
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from offloadkit.errors import UsageError
from offloadkit.files import holding

# With one of these set, a checkout meant for the worktree would land in the user's own.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def git(folder: Path, *arguments: str, check: bool = True, progress: bool = False) -> str:
    """What git prints. If it fails, that is a UsageError, or without `check` an empty answer.

    With `progress`, its standard error goes where our own output does.
    """
    argv = ["git", "-C", str(folder), "-c", f"core.hooksPath={os.devnull}", *arguments]
    env = {name: value for name, value in os.environ.items() if name not in _REDIRECTING}
    done = subprocess.run(
        argv,
        env=env,
        stdout=subprocess.PIPE,
        stderr=sys.stdout if progress else subprocess.PIPE,
        stdin=subprocess.DEVNULL,
    )
    if done.returncode and check:
        raise UsageError(f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
    return "" if done.returncode else os.fsdecode(done.stdout).strip()


@contextlib.contextmanager
def worktree_of(repository: Path, commit: str) -> Iterator[Path]:
    """Only one bisection has it at a time. Its parent folder is free for what is built from it."""
    ask = ("rev-parse", "--path-format=absolute", "--git-common-dir")
    common = git(repository, *ask)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    name = hashlib.blake2b(os.fsencode(common), digest_size=4).hexdigest()
    home = cache / "offloadkit-bisect" / f"{repository.name}-{name}"
    home.mkdir(parents=True, exist_ok=True)
    worktree = home / "worktree"
    with holding(home / "lock", f"another bisection is using {worktree}; wait for it"):
        if not (worktree / ".git").exists() or git(worktree, *ask, check=False) != common:
            shutil.rmtree(worktree, ignore_errors=True)
            git(repository, "worktree", "add", "--force", "--detach", str(worktree), commit)
        try:
            yield worktree
        finally:
            git(worktree, "bisect", "reset", check=False)

"""Files that other processes may be using at the same time."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from offloadkit.errors import UsageError


@contextlib.contextmanager
def holding(lock: Path, refusal: str) -> Iterator[None]:
    """`lock` is a folder, or a file to make. If another process holds it, raises `refusal`."""
    descriptor = os.open(lock, os.O_RDONLY if lock.is_dir() else os.O_RDWR | os.O_CREAT, 0o666)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(refusal) from None
        yield
    finally:
        os.close(descriptor)


def replace_file(path: Path, text: str) -> None:
    """A reader sees the old file or the new, whatever becomes of this process."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8", errors="surrogateescape")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

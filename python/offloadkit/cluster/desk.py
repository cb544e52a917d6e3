"""The folder in which one attempt at a shard keeps its state, inside the shared build folder.

A build locks the folder that has its state, so with one each, shards run at once. The worker also
appends its progress to a file there, which keeps compilers' output away from the scheduler and
outlives a worker that dies.
"""

import contextlib
import fcntl
import io
import pickle
import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

DESKS_FOLDER = ".offloadkit-shards"
_EVENTS_FILE, _LOCK_FILE = "events", "occupied"


class Desk:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._heard = 0

    @staticmethod
    def create(build_folder: Path) -> "Desk":
        folder = build_folder / DESKS_FOLDER / uuid.uuid4().hex
        folder.mkdir(parents=True)
        (folder / _EVENTS_FILE).touch()
        (folder / _LOCK_FILE).touch()
        return Desk(folder)

    @staticmethod
    def all_in(build_folder: Path) -> list["Desk"]:
        return [*map(Desk, (build_folder / DESKS_FOLDER).glob("*"))]

    @contextlib.contextmanager
    def occupied(self) -> Iterator[None]:
        """For the worker. Fails if the client has given the attempt up."""
        with (self.folder / _LOCK_FILE).open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            (self.folder / _LOCK_FILE).stat()
            yield

    def tell(self, event: object) -> None:
        # NFS shows other machines what was written once the file is closed.
        with (self.folder / _EVENTS_FILE).open("ab") as file:
            file.write(pickle.dumps(event))

    def news(self) -> Iterator[Any]:
        """The events since the last call. One that is half written is left for the next."""
        with (self.folder / _EVENTS_FILE).open("rb") as file:
            file.seek(start := self._heard)
            unread = io.BytesIO(file.read())
        while True:
            try:
                event = pickle.load(unread)
            except (EOFError, pickle.UnpicklingError):
                return
            self._heard = start + unread.tell()
            yield event

    def vacate(self, deadline: float) -> bool:
        """Bars a worker that has not begun, and waits until one that has is gone."""
        with contextlib.suppress(FileNotFoundError), (self.folder / _LOCK_FILE).open("r+b") as file:
            while True:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    (self.folder / _LOCK_FILE).unlink()
                    break
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.02)
        return True

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        with contextlib.suppress(OSError):
            self.folder.parent.rmdir()

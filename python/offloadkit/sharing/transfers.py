"""One build's reads and writes of a store, and its patience with them.

Every call to the store runs on a thread that nobody has to wait for. The build's waits are each
allowed a moment. Time in which any is overdue counts against one budget, and once that is spent the
store is given up. What the store saves goes back into the budget.
"""

import os
import queue
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from offloadkit.sharing import TIMEOUT
from offloadkit.sharing.stores import LARGEST_FILE, Store, Unusable, cause

Files = Sequence[tuple[str, bytes]]

_MOMENT = 0.25
_TICK = 0.02
_UPLOADERS = 8
_UPLOAD_BYTES_PER_SECOND = 20 << 20


class Transfers:
    """`trouble` is the first thing that went wrong. After a failed upload, reading goes on."""

    def __init__(self, name: str, open_store: Callable[[], Store], patience: float) -> None:
        self.trouble = ""
        self._name, self._patience = name, patience
        self._reading = True
        self._open_store = open_store
        self._store: Store | None = None
        self._opening = threading.Lock()
        self._changed = threading.Condition()
        self._overdue = self._counted_until = 0.0
        self._queue: queue.SimpleQueue[tuple[object, Files]] = queue.SimpleQueue()
        self._backlog: dict[object, int] = {}
        for _ in range(_UPLOADERS):
            threading.Thread(target=self._upload, daemon=True).start()

    def get(self, name: str, worth: float) -> bytes | None:
        """`worth` is the seconds of work that it saves. It may take that much longer."""
        result: Future[bytes | None] = Future()

        def download() -> None:
            try:
                result.set_result(self._opened().get(name))
            except Exception as error:
                self._give_up(error)
            with self._changed:
                self._changed.notify_all()

        if self._reading:
            threading.Thread(target=download, daemon=True).start()
            self._wait(result.done, _MOMENT + worth)
        data = result.result() if result.done() else None
        if data is not None:
            with self._changed:
                self._overdue = max(0, self._overdue - worth / (os.cpu_count() or 1))
        return data

    def put(self, files: Files) -> bool:
        """Whether they are accepted. They are written later, in order."""
        size, ticket = sum(len(data) for _, data in files), object()
        with self._changed:
            if self.trouble or size + sum(self._backlog.values()) > LARGEST_FILE:
                return False
            self._backlog[ticket] = size
        self._queue.put((ticket, files))
        return True

    def finish(self) -> None:
        """Awaits what has been accepted so far."""
        with self._changed:
            awaited = dict(self._backlog)
        seconds = 4 * _MOMENT + sum(awaited.values()) / _UPLOAD_BYTES_PER_SECOND
        self._wait(lambda: self._backlog.keys().isdisjoint(awaited), seconds)

    def _give_up(self, error: BaseException, reading: bool = True) -> None:
        with self._changed:
            self._reading &= not reading
            what = "is not used any further" if reading else "takes no uploads"
            self.trouble = self.trouble or f"the shared cache {self._name} {what}: {cause(error)}"
            self._changed.notify_all()

    def _opened(self) -> Store:
        with self._opening:
            self._store = self._store or self._open_store()
            return self._store

    def _wait(self, done: Callable[[], bool], allowed: float) -> None:
        due = time.monotonic() + allowed
        with self._changed:
            while self._reading and not done():
                self._changed.wait(_TICK)
                if (now := time.monotonic()) <= due:
                    continue
                # Waits that overlap count once, and a machine that was suspended counts little.
                self._overdue += min(now - max(due, self._counted_until), 1)
                self._counted_until = now
                if self._overdue > self._patience:
                    self._give_up(Unusable(f"it is {self._patience:g} s late (see {TIMEOUT})"))

    def _upload(self) -> None:
        while True:
            ticket, files = self._queue.get()
            try:
                for name, data in () if self.trouble else files:
                    self._opened().put(name, data)
            except Exception as error:
                self._give_up(error, reading=False)
            with self._changed:
                del self._backlog[ticket]
                self._changed.notify_all()

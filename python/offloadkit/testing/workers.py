"""Threads that run programs, and that stop together with them."""

import contextlib
import signal
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

_SECONDS_TO_CLEAN_UP = 1


class Workers(ThreadPoolExecutor):
    def __init__(self, count: int) -> None:
        self._name = uuid.uuid4().hex
        super().__init__(count, thread_name_prefix=self._name)

    def stop(self) -> None:
        """Ends every child process. It asks first, since a launcher then removes its files."""
        import psutil

        self.shutdown(wait=False, cancel_futures=True)
        number, deadline = signal.SIGTERM, 0.0
        # An executor does not know of the thread that it was starting when Ctrl-C came.
        while any(t.name.startswith(self._name) and t.is_alive() for t in threading.enumerate()):
            if time.monotonic() >= deadline:
                for child in psutil.Process().children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        child.send_signal(number)
                number, deadline = signal.SIGKILL, time.monotonic() + _SECONDS_TO_CLEAN_UP
            time.sleep(0.01)

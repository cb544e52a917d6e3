"""The one function that Dask workers run for us.

The work is done in a process of its own, which can have the client's variables, can be interrupted,
and leaves nothing behind in the worker. Only bytes pass through Dask, so neither the scheduler nor
a worker with another offloadkit ever has to understand them.
"""

import contextlib
import subprocess
import sys
import tempfile

from dask.typing import Key
from distributed import Worker, get_worker


def call(identity: str, request: bytes) -> tuple[int, bytes, str]:
    """Gives the status, the answer and the messages of `child`."""
    worker = get_worker()
    key = worker.get_current_task()
    argv = [sys.executable, "-P", "-m", "offloadkit.cluster.child", identity]
    with tempfile.TemporaryFile() as answer, tempfile.TemporaryFile() as messages:
        # The child stops when its input closes, which it also does if this process is killed.
        with (
            contextlib.suppress(BrokenPipeError),
            subprocess.Popen(
                argv, stdin=subprocess.PIPE, stdout=answer, stderr=messages, start_new_session=True
            ) as child,
        ):
            assert child.stdin
            child.stdin.write(request)
            child.stdin.flush()
            while child.poll() is None and _is_wanted(worker, key):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(0.02)
        answer.seek(0)
        messages.seek(0)
        return child.returncode, answer.read(), messages.read().decode(errors="replace")


def _is_wanted(worker: Worker, key: Key) -> bool:
    """Dask cannot stop a running task. It marks it when the client cancels it, or is gone."""
    task = worker.state.tasks.get(key)
    closing = worker.status.name in ("closing", "closed")
    return task is not None and task.state != "cancelled" and not closing

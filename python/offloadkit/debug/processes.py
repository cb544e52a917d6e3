"""Programs that are run for their verdict, and that leave nothing running behind them."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

# Ends the program's whole group once standard input closes, as it does even if we are killed.
_GUARD = 'exec 3<&0; (read -r _ <&3; kill -9 0) & exec "$@" </dev/null 3<&-'


class Stopped(Exception):
    """`Processes.stop` was called."""


class Processes:
    """Any thread may run a program, and any thread or signal handler may stop them all."""

    def __init__(self) -> None:
        self.stopped = False
        self._running: set[int] = set()

    def run(
        self, argv: Sequence[str | Path], cwd: Path, env: Mapping[str, str] | None = None
    ) -> tuple[int, bytes]:
        """Its status, and what it wrote to both streams. `env` adds to the environment."""
        with (
            tempfile.TemporaryFile() as log,
            subprocess.Popen(
                ["sh", "-c", _GUARD, "sh", *argv],
                cwd=cwd,
                env=env and {**os.environ, **env},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                process_group=0,
            ) as process,
        ):
            self._running.add(process.pid)
            try:
                if not self.stopped:
                    process.wait()
            finally:
                self._running.discard(process.pid)
                _kill(process.pid)
            if self.stopped:
                raise Stopped
            log.seek(0)
            return process.returncode, log.read()

    def stop(self) -> None:
        self.stopped = True
        for group in self._running.copy():
            _kill(group)


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)

"""Programs that are run for their verdict, and that leave nothing running behind them."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from offloadkit.debug.failure import Failure, diagnose_outcome

# Ends the program's whole group once standard input closes, as it does even if we are killed.
_GUARD = 'exec 3<&0; (read -r _ <&3; kill -9 0) & exec "$@" </dev/null 3<&-'
_TIMED_OUT = 124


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


def time_limited(seconds: float | None) -> list[str]:
    """The words to put before a program."""
    return ["timeout", "--foreground", f"{seconds:g}"] if seconds else []


def diagnose_status(
    kind: str, tool: str, cwd: Path, status: int, output: bytes, time_limit: float | None
) -> Failure:
    """Names the failure of a program that a shell ran, where signal N gives the status 128 + N."""
    died_of = status - 128 if 0 < status - 128 < signal.SIGRTMIN else max(-status, 0)
    return diagnose_outcome(
        kind=kind,
        tool=tool,
        cwd=cwd,
        output=output,
        exit_code=0 if died_of else status,
        signal=died_of,
        timed_out=bool(time_limit) and status == _TIMED_OUT,
        out_of_memory=died_of == signal.SIGKILL,
    )


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)

"""`offloadkit reduce`: shrinks a reproducer in place."""

import argparse
import contextlib
import signal
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from offloadkit import _core
from offloadkit.cli import matrix_options
from offloadkit.cli.json_output import add_json_option, json_output
from offloadkit.debug.reduce.reduction import Reduction
from offloadkit.debug.reduce.steps import reduce
from offloadkit.debug.repro.folder import ORIGINAL
from offloadkit.debug.repro.report import REPORT
from offloadkit.errors import UsageError
from offloadkit.files import holding
from offloadkit.report.style import duration, is_terminal, size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="what `offloadkit repro` made")
    parser.add_argument(
        "--budget",
        "--time-limit",
        metavar="TIME",
        type=matrix_options.seconds,
        help="stop with the best result after this long, as in 90s, 5m or 1h",
    )
    parser.add_argument(
        "-j",
        "--jobs",
        metavar="N",
        type=matrix_options.job_count,
        help="candidates to try at once (default: all cores)",
    )
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder.expanduser()
    if not folder.is_dir():
        raise UsageError(f"{folder} is no folder; name one that `offloadkit repro` made")
    busy = f"{folder} is being reduced already; wait for that"
    with json_output(arguments.json) as write_json, holding(folder, busy):
        reduction = Reduction(folder, _core.Settings(jobs=arguments.jobs).jobs)
        before, start = reduction.size, time.monotonic()
        with _stoppable(reduction, arguments.budget) as signals, _Progress(reduction) as progress:
            obstacles = reduce(reduction, progress.announce)
        reproducer, seconds = reduction.reproducer, time.monotonic() - start
        stopped = reduction.processes.stopped
        write_json(
            {
                "before": before,
                "after": reduction.size,
                "signature": reproducer.failure.signature,
                "kernels": reproducer.kernels,
                "finished": not stopped and not obstacles,
                "tries": reduction.tries,
                "seconds": round(seconds, 3),
            }
        )
        print(reproducer.failure.describe()[0])
        print(
            f"  {'inputs':<10}{size(reduction.size)}, from {size(before)}, in {duration(seconds)}"
        )
        if reproducer.kernels:
            print(f"  {'kernel':<10}{', '.join(reproducer.kernels)}")
        print(f"  {'report':<10}{folder / REPORT}\n  {'original':<10}{folder / ORIGINAL}")
        if stopped:
            print("Stopped early. The best result is kept, and the same command goes on from it.")
    if signals:
        return 128 + signals[0]
    if obstacles:
        raise UsageError("\n".join(obstacles))
    return 0


@contextlib.contextmanager
def _stoppable(reduction: Reduction, budget: float | None) -> Iterator[list[int]]:
    """A signal raises nothing, so that it cannot land between two files of one result."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        reduction.processes.stop()

    earlier = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    timer = threading.Timer(min(budget or 0, threading.TIMEOUT_MAX), reduction.processes.stop)
    if budget:
        timer.start()
    try:
        yield received
    finally:
        timer.cancel()
        for number, handler in earlier.items():
            signal.signal(number, handler)


class _Progress:
    """A line for each step. On a terminal it is kept current; in a log it repeats now and then."""

    def __init__(self, reduction: Reduction) -> None:
        self._reduction, self._step, self._start = reduction, "", time.monotonic()
        self._done = threading.Event()
        self._ticker = threading.Thread(target=self._tick)

    def __enter__(self) -> "_Progress":
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._ticker.join()
        self.announce("")

    def announce(self, step: str) -> None:
        if self._step and step != self._step:
            self._show("\n")
        self._step = step

    def _tick(self) -> None:
        while not self._done.wait(0.2 if is_terminal() else 30):
            self._show("" if is_terminal() else "\n")

    def _show(self, end: str) -> None:
        clock, left = duration(time.monotonic() - self._start), size(self._reduction.size)
        line = f"{self._step:<20}{left:>10}{self._reduction.tries:>8,} tries{clock:>14}"
        sys.stdout.write(f"\r{line}{end}" if is_terminal() else f"{line}{end}")
        sys.stdout.flush()

"""The lines at the foot of a terminal that show what is being built. They go when it is done."""

import itertools
import sys
import time

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from offloadkit.report.style import count, duration

_MOST_STEPS_SHOWN = 8


class LiveView:
    def __init__(self, noun: str = "command") -> None:
        self._noun = noun
        self._start = time.monotonic()
        self._running: dict[str, tuple[str, float]] = {}
        self._done = self._failed = 0
        self._spinner = Spinner("dots", style="green")
        self._live = Live(
            console=Console(file=sys.stdout),
            get_renderable=self._render,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()

    def add(self, key: str, title: str) -> None:
        self._running[key] = (title, time.monotonic())

    def remove(self, key: str, *, ok: bool) -> None:
        self._running.pop(key, None)
        self._done += 1
        self._failed += not ok

    def print(self, text: str) -> None:
        self._live.console.print(Text.from_ansi(text), soft_wrap=True)

    def stop(self) -> None:
        self._live.stop()

    def _render(self) -> Group:
        # rich calls this on a thread of its own, hence the copy.
        running, now = self._running.copy(), time.monotonic()
        status = Text(f"{count(self._done, self._noun)} done, {len(running)} under way")
        if self._failed:
            status.append(f", {self._failed} failed", "red")
        status.append(f", {duration(now - self._start)}")
        self._spinner.update(text=status)
        steps = (
            Text(f"{now - start:5.0f} s  {title}", "dim", no_wrap=True, overflow="ellipsis")
            for title, start in itertools.islice(running.values(), _MOST_STEPS_SHOWN)
        )
        return Group(self._spinner, *steps)

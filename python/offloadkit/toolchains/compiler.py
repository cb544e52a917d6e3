"""What a compiler supports, learnt by asking its driver and never from its version."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from offloadkit import _core

_DRIVER_FLAGS = {"old": "--no-offload-new-driver", "new": "--offload-new-driver"}
TRIAL_KERNEL = Path(__file__).with_name("trials") / "kernel.cpp"


@dataclass(frozen=True)
class Compiler:
    """The engine keeps each answer until the compiler changes, so asking again costs little.

    `switch` and `probe_flags` are those of the language that it is asked about.
    """

    path: Path
    switch: tuple[str, ...] = ()
    probe_flags: tuple[str, ...] = ()

    def ask(self, *arguments: str, env: Mapping[str, str] | None = None) -> _core.Record:
        return _core.ask_driver([str(self.path), *arguments], "/", env or {})

    def plan(self, *flags: str) -> _core.Record:
        """The programs that a compile and link would run, in the record's `stderr`."""
        return self.ask("-###", *self.probe_flags, *flags, str(TRIAL_KERNEL), "-o", os.devnull)

    def trial_errors(self, flags: Sequence[str], env: Mapping[str, str]) -> str:
        """What goes wrong when a small kernel is built with these flags; empty if nothing does."""
        trial = self.ask(*self.switch, "-O2", *flags, str(TRIAL_KERNEL), "-o", os.devnull, env=env)
        return "" if trial.ok else trial.stdout + trial.stderr

    def program(self, name: str) -> Path | None:
        """Where the driver finds a program: among its own, or else on PATH."""
        path = Path(self.ask(f"-print-prog-name={name}").stdout.strip())
        return Path(os.path.normpath(path)) if path.is_absolute() else None

    @cached_property
    def version(self) -> str:
        return self.ask("--version").stdout.partition("\n")[0]

    @cached_property
    def libraries(self) -> Path:
        """The SYCL runtime's folder: PREFIX/lib, if the resources are in PREFIX/lib/clang/N."""
        if not self.path.exists():
            return self.path.parent.parent / "lib"
        return Path(os.path.normpath(self.ask("-print-resource-dir").stdout.strip())).parent.parent

    @cached_property
    def default_driver(self) -> str | None:
        """None if it does not compile the language."""
        return self._driver_with()

    @cached_property
    def drivers(self) -> tuple[str, ...]:
        return tuple(
            driver
            for driver, flag in _DRIVER_FLAGS.items()
            if driver == self.default_driver or driver == self._driver_with(flag)
        )

    def driver_flags(self, driver: str) -> tuple[str, ...]:
        return () if driver == self.default_driver else (_DRIVER_FLAGS[driver],)

    def _driver_with(self, *flags: str) -> str | None:
        plan = self.plan(*flags)
        if not plan.ok or not re.search("-f(sycl|cuda)-is-device", plan.stderr):
            return None
        return "new" if re.search(r'clang-linker-wrapper[^/"]*"', plan.stderr) else "old"


def output_of(argv: Sequence[str]) -> str | None:
    """The first word that a program prints, unless it fails or hangs, as a GPU's driver can."""
    import subprocess

    try:
        done = subprocess.run(argv, capture_output=True, text=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return next(iter(done.stdout.split()), None)

"""Vendors' software that a compiler needs: where it may be, and which copy to use."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from offloadkit.errors import UsageError
from offloadkit.toolchains.compiler import Compiler
from offloadkit.toolchains.prefix import is_complete, toolchain_folder


class MissingPart(UsageError):
    """A target needs CUDA, ROCm or ocloc, and none works. The message has the cure."""


@dataclass(frozen=True)
class Package:
    """Something that `offloadkit toolchain install` can put into a prefix of its own."""

    name: str
    contents: str
    megabytes: int
    licence: str
    conda_specs: tuple[str, ...] = ()

    @property
    def prefix(self) -> Path:
        return toolchain_folder() / self.name

    @property
    def installed(self) -> bool:
        return is_complete(self.prefix)


@dataclass(frozen=True)
class Part:
    """A vendor's software that the compiler needs for one target.

    `locate` turns a path as a user would give it into the one that the compiler wants, or None.
    `on_machine` lists the places where the user's own copy may be. `trial` gives the flags and
    variables for a small build with one copy, and `mismatches` maps patterns in its errors to what
    they say of that copy.
    """

    name: str
    package: Package
    locate: Callable[[Path], Path | None]
    on_machine: Callable[[], Iterable[str | Path | None]]
    trial: Callable[[Path], tuple[Sequence[str], Mapping[str, str]]]
    mismatches: Mapping[str, str]
    prefer_users_own: bool = False
    suffix: str = ""

    @property
    def install_name(self) -> str:
        """What `toolchain install` calls it. A language's name is taken by all that it needs."""
        return self.name.lower() + self.suffix

    @property
    def variable(self) -> str:
        return f"OFFLOADKIT_{self.name.upper()}"

    def named(self) -> Path | None:
        if not (text := os.environ.get(self.variable)):
            return None
        if path := self.locate(Path(text).expanduser().absolute()):
            return path
        raise MissingPart(f"{self.variable} is {text}, which holds no {self.name}; {self.cure}")

    def installed(self) -> Path | None:
        return self.locate(self.package.prefix) if self.package.installed else None

    def found(self) -> list[Path]:
        """The user's own copies, each once."""
        places = (self.locate(Path(place).absolute()) for place in self.on_machine() if place)
        unique: dict[Path, Path] = {}
        for place in filter(None, places):
            unique.setdefault(place.resolve(), place)
        return [place for place in unique.values() if place != self.installed()]

    def mismatch(self, copy: Path, compiler: Compiler, driver: str) -> str | None:
        """Why a copy does not suit the compiler. Any other failure is left for builds to show."""
        flags, env = self.trial(copy)
        errors = compiler.trial_errors([*compiler.driver_flags(driver), *flags], env)
        meanings = (text for pattern, text in self.mismatches.items() if re.search(pattern, errors))
        return next((f"{copy} {meaning}" for meaning in meanings), None)

    def choose(self, compiler: Compiler, driver: str) -> Path:
        """The copy to build with. One that is merely found has to pass a trial first."""
        installed = self.installed()
        if chosen := self.named() or (None if self.prefer_users_own else installed):
            return chosen
        reasons = []
        for place in self.found():
            if not (reason := self.mismatch(place, compiler, driver)):
                return place
            reasons.append(reason)
        if installed:
            return installed
        cause = "; ".join(reasons) or f"no {self.name} was found"
        raise MissingPart(f"{cause}; {self.cure}")

    @property
    def cure(self) -> str:
        return (
            f"run `offloadkit toolchain install {self.install_name}`, "
            f"or set {self.variable} to a copy that works"
        )

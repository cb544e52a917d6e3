"""What each vendor's file provides: the names of a target, and what building for it takes."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from offloadkit.errors import UsageError
from offloadkit.toolchains.compiler import TRIAL_KERNEL, Compiler
from offloadkit.toolchains.prefix import is_complete, toolchain_folder


class Unsupported(Exception):
    """A combination that cannot exist. The message is the reason."""


class MissingPart(UsageError):
    """A target needs CUDA, ROCm or ocloc, and none works. The message has the cure."""


@dataclass(frozen=True)
class Workaround:
    """Flags or variables that hide a fault which a probe found in this compiler."""

    name: str
    fault: str

    @property
    def wanted(self) -> bool:
        names = os.environ.get("OFFLOADKIT_NO_WORKAROUNDS", "").lower().replace(",", " ").split()
        return self.name not in names and "all" not in names


@dataclass(frozen=True)
class Invocation:
    """What to add to a plain compiler command. `env` adds to the user's environment."""

    compile_flags: tuple[str, ...]
    link_flags: tuple[str, ...]
    env: Mapping[str, str] = field(hash=False)
    workarounds: tuple[Workaround, ...] = ()


@dataclass
class Draft:
    """An invocation in the making, to which each target's back end adds what it needs."""

    compiler: Compiler
    driver: str
    triples: Sequence[str]
    flags: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    workarounds: list[Workaround] = field(default_factory=list)

    def search_path(self) -> list[str]:
        return os.get_exec_path({**os.environ, **self.env})

    def trial_errors(self, *flags: str, env: Mapping[str, str] | None = None) -> str:
        """What goes wrong when a small kernel is built with these flags; empty if nothing does."""
        driver = self.compiler.driver_flags(self.driver)
        arguments = ("-fsycl", "-O2", *driver, *flags, str(TRIAL_KERNEL), "-o", os.devnull)
        trial = self.compiler.ask(*arguments, env=env)
        return "" if trial.ok else trial.stdout + trial.stderr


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
    `on_machine` lists the places where the user's own copy may be.
    """

    name: str
    package: Package
    locate: Callable[[Path], Path | None]
    on_machine: Callable[[], Iterable[str | Path | None]]
    prefer_users_own: bool = False

    @property
    def variable(self) -> str:
        return f"OFFLOADKIT_{self.name.upper()}"

    def named(self) -> Path | None:
        if not (text := os.environ.get(self.variable)):
            return None
        if path := self.locate(Path(text).expanduser().absolute()):
            return path
        raise MissingPart(f"{self.variable} is {text}, which holds no {self.name}; {self._cure}")

    def installed(self) -> Path | None:
        return self.locate(self.package.prefix) if self.package.installed else None

    def found(self) -> list[Path]:
        """The user's own copies, each once."""
        places = (self.locate(Path(place).absolute()) for place in self.on_machine() if place)
        unique: dict[Path, Path] = {}
        for place in filter(None, places):
            unique.setdefault(place.resolve(), place)
        return [place for place in unique.values() if place != self.installed()]

    def choose(self, objection: Callable[[Path], str | None] = lambda _: None) -> Path:
        """The copy to build with. One that is merely found must first get past `objection`."""
        installed = self.installed()
        if chosen := self.named() or (None if self.prefer_users_own else installed):
            return chosen
        reasons = []
        for place in self.found():
            if not (reason := objection(place)):
                return place
            reasons.append(f"{place} {reason}")
        if installed:
            return installed
        cause = "; ".join(reasons) or f"no {self.name} was found"
        raise MissingPart(f"{cause}; {self._cure}")

    @property
    def _cure(self) -> str:
        return (
            f"run `offloadkit toolchain install {self.name.lower()}`, "
            f"or set {self.variable} to a copy that works"
        )


@dataclass(frozen=True)
class Backend:
    """One target name.

    `arch_alias` is the prefix that makes a DPC++ target name of an arch, as in `nvidia_gpu_sm_90`.
    `jit_form` is the target that `--codegen jit` turns this one into, if there is one.
    `add_sycl` adds the flags for SYCL; another language would have a function beside it.
    `device` matches the lines of `sycl-ls` for devices that run this target.
    """

    name: str
    triple: str
    add_sycl: Callable[[Draft, Sequence[str]], None]
    device: str
    device_cure: str
    aliases: tuple[str, ...] = ()
    arch_alias: str | None = None
    arch_pattern: str | None = None
    default_archs: tuple[str, ...] = ()
    jit_form: str | None = None
    part: Part | None = None

    def accepts(self, arch: str) -> bool:
        return bool(self.arch_pattern and re.fullmatch(self.arch_pattern, arch))

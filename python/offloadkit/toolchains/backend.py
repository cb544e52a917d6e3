"""What each vendor's file provides: the names of a target, and what building for it takes."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from offloadkit.toolchains.compiler import Compiler
from offloadkit.toolchains.part import Part


class Unsupported(Exception):
    """A combination that cannot exist. The message is the reason."""


@dataclass(frozen=True)
class Workaround:
    """Flags or variables that hide a fault which a probe found in this compiler."""

    name: str
    fault: str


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
    allowed: frozenset[Workaround]
    flags: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    workarounds: list[Workaround] = field(default_factory=list)

    def search_path(self) -> list[str]:
        return os.get_exec_path({**os.environ, **self.env})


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
    workarounds: tuple[Workaround, ...] = ()

    def accepts(self, arch: str) -> bool:
        return bool(self.arch_pattern and re.fullmatch(self.arch_pattern, arch))

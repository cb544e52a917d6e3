"""What each vendor's file provides: the names of a target, and what building for it takes."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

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
    """What to add to a plain compiler command. `env` adds to the user's environment.

    `link_flags` also serve a command that compiles and links, and `libraries` follow its inputs.
    `host_flags` let a plain C or C++ file use the language's runtime.
    """

    compile_flags: tuple[str, ...]
    link_flags: tuple[str, ...]
    env: Mapping[str, str] = field(hash=False)
    workarounds: tuple[Workaround, ...] = ()
    libraries: tuple[str, ...] = ()
    host_flags: tuple[str, ...] = ()


@dataclass
class Draft:
    """An invocation in the making, to which a language and its targets add what they need."""

    compiler: Compiler
    driver: str
    triples: Sequence[str]
    allowed: frozenset[Workaround]
    jit: bool
    relocatable: bool
    flags: list[str] = field(default_factory=list)
    link_flags: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    host_flags: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    workarounds: list[Workaround] = field(default_factory=list)

    def search_path(self) -> list[str]:
        return os.get_exec_path({**os.environ, **self.env})


def quietly(flags: Sequence[str]) -> list[str]:
    """For flags that also go to commands with no use for them, and must not trip -Werror there."""
    return ["--start-no-unused-arguments", *flags, "--end-no-unused-arguments"] if flags else []


def run_path(folder: Path) -> list[str]:
    # -Wl would split a path at its commas.
    return ["-Xlinker", f"-rpath={folder}"]


@dataclass(frozen=True)
class Backend:
    """One target name.

    `arch_alias` is the prefix that makes a DPC++ target name of an arch, as in `nvidia_gpu_sm_90`.
    `jit_form` is the target that `--codegen jit` turns this one into, if there is one.
    `add_sycl` adds its flags to a SYCL command.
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

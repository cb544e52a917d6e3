"""Targets, the compilers that build for them, and the flags that join the two.

Every build imports this package, so installing and the doctor's checks are left to `install` and
`checkup`, which it does not import.
"""

from offloadkit.toolchains.backend import Invocation, Unsupported
from offloadkit.toolchains.discovery import find_toolchain
from offloadkit.toolchains.part import MissingPart
from offloadkit.toolchains.targets import Target, parse_target, resolve_codegen
from offloadkit.toolchains.toolchain import Toolchain

__all__ = [
    "Invocation",
    "MissingPart",
    "Target",
    "Toolchain",
    "Unsupported",
    "find_toolchain",
    "parse_target",
    "resolve_codegen",
]

"""The axes of a matrix, and the values that each can take."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from offloadkit.config.checks import choice, file_name, items
from offloadkit.config.flags import checked_flags
from offloadkit.errors import UsageError

MODES = {
    "debug": ("-O0", "-g"),
    "release": ("-O2", "-DNDEBUG"),
    "relwithdebinfo": ("-O2", "-g", "-DNDEBUG"),
}
FIXED_VALUES = {"mode": tuple(MODES), "driver": ("old", "new"), "codegen": ("aot", "jit")}
BUILT_IN_AXES = ("target", "arch", *FIXED_VALUES, "toolchain")

# An axis is a keyword of Project.xfail, as these are.
_RESERVED = (*BUILT_IN_AXES, "kind", "signature", "reason", "self")


@dataclass(frozen=True)
class UserAxis:
    """An axis that a config declares. `flags` has each value's flags, or is empty."""

    name: str
    values: tuple[str, ...]
    flags: Mapping[str, tuple[str, ...]] = field(hash=False)

    @staticmethod
    def parse(name: object, declaration: object) -> "UserAxis":
        if not isinstance(name, str) or not name.isidentifier() or name.lower() in _RESERVED:
            raise UsageError(
                f"{name!r} cannot be the name of an axis; use letters, digits and _, and none of "
                f"{', '.join(_RESERVED)}"
            )
        flags = {}
        if isinstance(declaration, Mapping):
            flags = {
                _value(name, value): checked_flags(f"the flags of {name}={value}", words)
                for value, words in declaration.items()
            }
            declaration = list(flags)
        values = tuple(dict.fromkeys(_value(name, value) for value in items(name, declaration)))
        if not values:
            raise UsageError(f"the axis {name} has no values; list at least one")
        return UserAxis(name, values, flags)

    def declared(self, word: str) -> str:
        return choice(f"value of {self.name}", word, self.values)

    def chosen(self, word: str) -> str:
        """A value from the command line. It may be new if no flags have to come with it."""
        known = word.lower() in map(str.lower, self.values)
        return self.declared(word) if self.flags or known else _value(self.name, word)


def fixed_value(axis: str, word: str) -> str:
    return choice(axis, word.strip(), FIXED_VALUES[axis])


def toolchain_value(word: str) -> str:
    """A name as it is; a path made absolute while it is known what it is relative to."""
    return str(Path(word).expanduser().absolute()) if os.sep in word else word


def _value(axis: str, value: object) -> str:
    return file_name(f"a value of {axis}", str(value) if isinstance(value, int) else value)

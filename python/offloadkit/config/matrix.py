"""The matrix: which values each axis takes."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias, TypeVar

from offloadkit.config.axes import UserAxis, fixed_value, toolchain_value
from offloadkit.config.checks import strings
from offloadkit.config.origin import Origin
from offloadkit.errors import UsageError
from offloadkit.toolchains import parse_target

_T = TypeVar("_T")
AxisDeclaration: TypeAlias = Mapping[str, Sequence[str]] | Sequence[str | int]


class Matrix:
    """A cell for each combination of the values listed.

    `targets` default to those of the project's languages.
    `modes`, `drivers`, `codegen` and `toolchains` default to release, to the compiler's own driver,
    to what each target implies, and to the toolchain that is found. With `fat`, all targets go into
    one binary.

    `axes` adds axes of your own. Each is a list of values for functions of the cell to read, or
    maps each value to its flags: `axes={"math": {"precise": [], "fast": ["-ffast-math"]}}`.
    """

    def __init__(
        self,
        targets: Sequence[str] | None = None,
        *,
        modes: Sequence[str] | None = None,
        drivers: Sequence[str] | None = None,
        codegen: Sequence[str] | None = None,
        toolchains: Sequence[str | os.PathLike[str]] | None = None,
        fat: bool = False,
        axes: Mapping[str, AxisDeclaration] | None = None,
    ) -> None:
        if not isinstance(fat, bool):
            raise UsageError(f"fat is {fat!r}; give True or False")
        if not isinstance(axes, Mapping | None):
            raise UsageError('axes must be a dict; write axes={"name": ["value", ...]}')
        self.targets = () if targets is None else _values("targets", targets, parse_target)
        self.names_modes = modes is not None
        named_modes = _optional("modes", modes, lambda word: fixed_value("mode", word))
        self.modes = named_modes or ("release",)
        self.drivers = _optional("drivers", drivers, lambda word: fixed_value("driver", word))
        self.codegen = _optional("codegen", codegen, lambda word: fixed_value("codegen", word))
        self.toolchains = _optional("toolchains", toolchains, toolchain_value)
        self.fat = fat
        self.axes = {name: UserAxis.parse(name, values) for name, values in (axes or {}).items()}
        self.origin = Origin.of_caller()


def _values(axis: str, listed: object, parse: Callable[[str], _T]) -> tuple[_T, ...]:
    if not (words := strings(axis, listed)):
        raise UsageError(f"{axis} is empty; list at least one value, or leave it out")
    return tuple(dict.fromkeys(map(parse, words)))


def _optional(axis: str, listed: object, parse: Callable[[str], str]) -> tuple[str, ...]:
    return () if listed is None else _values(axis, listed, parse)

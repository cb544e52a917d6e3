"""A cell of the matrix, and conditions that pick cells by their axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from offloadkit.config.axes import (
    BUILT_IN_AXES,
    FIXED_VALUES,
    MODES,
    UserAxis,
    fixed_value,
    toolchain_value,
)
from offloadkit.config.checks import choice, items
from offloadkit.config.flags import is_relocatable
from offloadkit.errors import UsageError, suggestion
from offloadkit.toolchains import (
    Invocation,
    Target,
    Toolchain,
    Unsupported,
    find_toolchain,
    parse_target,
)
from offloadkit.toolchains.languages import LANGUAGES
from offloadkit.toolchains.targets import BACKENDS

Values: TypeAlias = str | int | Sequence[str | int]


@dataclass(frozen=True)
class WholeMatrix:
    """What a shard is a part of: the names of the artifacts, and the axes of each cell by id."""

    project: str = ""
    cells: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Cell:
    """One value of each axis.

    `targets` has several entries only in a fat cell. `choices` holds the values of the config's own
    axes, and the toolchain's name where toolchains are an axis. `unsupported` says why the
    combination cannot exist, if that is known without asking the compiler.

    `portable_id` is the id as far as it is known where no compiler is installed: it has "default"
    for a driver that is left to the compiler, and a toolchain as the matrix lists it.
    """

    id: str
    portable_id: str = field(compare=False)
    targets: tuple[Target, ...]
    mode: str
    driver: str
    codegen: str
    toolchain: Toolchain
    choices: Mapping[str, str] = field(hash=False)
    unsupported: str | None
    _user_axes: Mapping[str, UserAxis] = field(compare=False, repr=False)
    languages: tuple[str, ...] = field(default=("sycl",), compare=False)
    whole: WholeMatrix = field(default=WholeMatrix(), compare=False, repr=False)

    @property
    def target(self) -> str:
        """Such as "nvptx"; in a fat cell, "nvptx,amdgcn"."""
        return ",".join(dict.fromkeys(target.name for target in self.targets))

    @property
    def arch(self) -> str | None:
        """Such as "sm_90" or "pvc/dg2"; in a fat cell, "sm_90,gfx90a"."""
        return ",".join("/".join(target.archs) for target in self.targets if target.archs) or None

    @property
    def axes(self) -> dict[str, str | None]:
        built_in = ("target", "arch", *FIXED_VALUES)
        return {axis: getattr(self, axis) for axis in built_in} | dict(self.choices)

    @property
    def flags(self) -> tuple[str, ...]:
        """What its mode and the config's own axes add to each command."""
        chosen = (axis.flags.get(self[name], ()) for name, axis in self._user_axes.items())
        return sum(chosen, MODES[self.mode])

    @property
    def language(self) -> str:
        """The one that `toolchain` compiles. `languages` are all of the project's."""
        return self.toolchain.language

    def in_language(self, language: str) -> "Cell":
        """The same cell with the toolchain for another language. SYCL has a compiler to itself."""
        if language == self.language:
            return self
        if "sycl" in (language, self.language) or self.toolchain.absent:
            return replace(self, toolchain=find_toolchain(None, language))
        return replace(self, toolchain=replace(self.toolchain, language=language))

    def for_any_of(self, languages: Sequence[str]) -> "Cell":
        """In the first of these that it can be built in, or else in the first. None keeps it."""
        able = (name for name in languages if LANGUAGES[name].served(self.targets, self.codegen))
        return self.in_language(next(able, (*languages, self.language)[0]))

    def invocation(self, flags: Sequence[str] = ()) -> Invocation:
        """What a command needs beside the user's `flags`. Raises Unsupported or MissingPart."""
        if self.unsupported:
            raise Unsupported(self.unsupported)
        return self.toolchain.invocation(
            self.targets, self.driver, self.codegen, relocatable=is_relocatable(flags)
        )

    def __getitem__(self, axis: str) -> str:
        """The value of an axis by its name, as in `cell["math"]`."""
        axes = {"toolchain": self.toolchain.name} | self.axes
        return axes[choice("axis", axis, axes)] or ""

    def matches(self, **axes: Values) -> bool:
        """Whether each axis named has the value, or one of the values, given.

        Unlike `==`, it refuses a misspelt value, and finds a target inside a fat cell.
        """
        return Condition.parse(axes, self._user_axes).holds_for(self)


@dataclass(frozen=True)
class Condition:
    """For some axes, the values of which a cell must have one."""

    allowed: Mapping[str, frozenset[str]] = field(hash=False)

    @staticmethod
    def parse(axes: Mapping[str, Values], user_axes: Mapping[str, UserAxis]) -> "Condition":
        allowed = {}
        for axis, values in axes.items():
            if axis not in BUILT_IN_AXES and axis not in user_axes:
                cure = suggestion(axis, [*BUILT_IN_AXES, *user_axes])
                raise UsageError(f"unknown axis {axis!r}; {cure}")
            words = [values] if isinstance(values, str | int) else items(axis, values)
            allowed[axis] = frozenset(_canonical(axis, str(word), user_axes) for word in words)
        return Condition(allowed)

    def holds_for(self, cell: Cell) -> bool:
        return all(
            not values.isdisjoint(_names(cell, axis)) for axis, values in self.allowed.items()
        )


def names_no_arch(word: str) -> bool:
    """Whether a target's spelling leaves its arch open, as "nvptx" does."""
    word = word.strip().lower()
    aliases = tuple(backend.arch_alias for backend in BACKENDS.values() if backend.arch_alias)
    return ":" not in word and not word.startswith(aliases)


def _canonical(axis: str, word: str, user_axes: Mapping[str, UserAxis]) -> str:
    if axis == "target":
        target = parse_target(word)
        return target.name if names_no_arch(word) else str(target)
    if axis == "arch":
        return word.strip().lower()
    if axis == "toolchain":
        return toolchain_value(word)
    return fixed_value(axis, word) if axis in FIXED_VALUES else user_axes[axis].declared(word)


def _names(cell: Cell, axis: str) -> list[str]:
    """Everything that a condition can call the cell's value of `axis`."""
    if axis == "toolchain":
        compiler = cell.toolchain.compiler
        folders = map(str, compiler.parents[:2])
        return [cell.toolchain.name, compiler.name, str(compiler), *folders]
    if axis not in ("target", "arch"):
        return cell[axis].split(",")
    names = []
    for target in cell.targets:
        archs = ["/".join(target.archs), *target.archs]
        archs += [arch.partition(":")[0] for arch in target.archs]
        names += archs if axis == "arch" else [target.name, *(f"{target.name}:{a}" for a in archs)]
    return names

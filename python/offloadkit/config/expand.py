"""Turns a project's matrix, narrowed or overridden by options, into cells."""

import contextlib
import functools
import itertools
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from offloadkit.config.axes import fixed_value, toolchain_value
from offloadkit.config.cell import Cell, WholeMatrix, names_no_arch
from offloadkit.config.checks import choice
from offloadkit.config.languages import Languages
from offloadkit.config.matrix import Matrix
from offloadkit.config.origin import blame
from offloadkit.config.project import Project
from offloadkit.errors import UsageError
from offloadkit.toolchains import (
    Target,
    Toolchain,
    Unsupported,
    find_toolchain,
    parse_target,
    resolve_codegen,
)
from offloadkit.toolchains.languages import LANGUAGES

MOST_CELLS = 10_000
DEFAULT_DRIVER = "default"
_IMPLIED = (None,)


@dataclass(frozen=True)
class Overrides:
    """Values, as typed, that take the place of the matrix's. An empty field changes nothing."""

    targets: Sequence[str] = ()
    modes: Sequence[str] = ()
    drivers: Sequence[str] = ()
    codegen: Sequence[str] = ()
    toolchains: Sequence[str] = ()
    fat: bool | None = None
    axes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    languages: Sequence[str] = ()


@dataclass(frozen=True)
class _Device:
    """What target and codegen come to together. `prefix` and `suffix` frame a cell's id."""

    targets: tuple[Target, ...]
    codegen: str
    unsupported: str | None
    prefix: str
    suffix: tuple[str, ...]


def expand(project: Project, overrides: Overrides, *, portable: bool = False) -> list[Cell]:
    """The cells that are not excluded. Narrowing a matrix never changes the id of a cell.

    With `portable`, no compiler is looked for: the cells have their portable ids, and can be
    listed but not built.
    """
    matrix = project.matrix
    languages = overrides.languages or Languages(project).in_use()
    devices = _devices(matrix, overrides, languages)
    modes = _fixed("mode", overrides.modes) or matrix.modes
    drivers = _fixed("driver", overrides.drivers) or matrix.drivers or _IMPLIED
    user_values = _user_values(matrix, overrides)
    toolchains = _toolchains(matrix, overrides, languages[0], portable)
    axes = (devices, modes, drivers, toolchains, *user_values.values())
    if (count := math.prod(map(len, axes))) > MOST_CELLS:
        raise UsageError(
            f"the matrix has {count:,} cells, and the limit is {MOST_CELLS:,}; list fewer values, "
            "or narrow it with options"
        )

    toolchain_is_axis = max(len(matrix.toolchains), len(toolchains)) > 1
    in_language = functools.cache(lambda each, language: replace(each, language=language))
    cells = []
    for device, mode, named, toolchain in itertools.product(devices, modes, drivers, toolchains):
        listed = {"toolchain": toolchains[toolchain]} if toolchain_is_axis else {}
        toolchain = in_language(toolchain, _leading(languages, device))
        driver = named or (DEFAULT_DRIVER if portable else toolchain.default_driver)
        for values in itertools.product(*user_values.values()):
            choices = dict(zip(user_values, values, strict=True))
            if toolchain_is_axis:
                choices["toolchain"] = toolchain.name
            cells.append(
                Cell(
                    id=_cell_id(device, mode, driver, choices),
                    portable_id=_cell_id(device, mode, named or DEFAULT_DRIVER, choices | listed),
                    targets=device.targets,
                    mode=mode,
                    driver=driver,
                    codegen=device.codegen,
                    toolchain=toolchain,
                    choices=choices,
                    unsupported=device.unsupported,
                    _user_axes=matrix.axes,
                    languages=tuple(languages),
                )
            )
    cells = _without_excluded(cells, project)
    name = ", ".join(project.artifacts)
    if project.external:
        name = "a CMake project" if project.external.tool == "cmake" else "a Make project"
    whole = WholeMatrix(name, {cell.id: cell.axes for cell in cells})
    return [replace(cell, whole=whole) for cell in cells]


def retarget(cell: Cell, targets: tuple[Target, ...]) -> Cell:
    """The cell that differs from `cell` only in its targets, whether or not the matrix has it."""
    device = _device(targets, None, len(targets) > 1, [cell.language])
    return replace(
        cell,
        id=_cell_id(device, cell.mode, cell.driver, cell.choices),
        targets=device.targets,
        codegen=device.codegen,
        unsupported=None,
    )


def as_built(cell: Cell, folder: Path) -> Cell:
    """The cell under the driver that has outputs in `folder`, if it was left to the compiler.

    The machine that built them may have had another compiler than this one has.
    """
    named = f"-{cell.mode}-{DEFAULT_DRIVER}" not in cell.portable_id
    if named or (folder / cell.id).exists():
        return cell
    other = "new" if cell.driver == "old" else "old"
    name = cell.id.replace(f"-{cell.mode}-{cell.driver}", f"-{cell.mode}-{other}", 1)
    return replace(cell, id=name, driver=other) if (folder / name).exists() else cell


def _leading(languages: Sequence[str], device: _Device) -> str:
    """The language of a cell's toolchain. One clang serves all but SYCL."""
    able = (name for name in languages if LANGUAGES[name].served(device.targets, device.codegen))
    return "sycl" if "sycl" in languages else next(able, languages[0])


def _cell_id(device: _Device, mode: str, driver: str, choices: Mapping[str, str]) -> str:
    own = (value if axis == "toolchain" else f"{axis}_{value}" for axis, value in choices.items())
    return "-".join([device.prefix, mode, driver, *device.suffix, *own])


def _without_excluded(cells: list[Cell], project: Project) -> list[Cell]:
    kept: dict[str, Cell] = {}
    for cell in cells:
        if any(condition.holds_for(cell) for condition in project.exclusions):
            continue
        if kept.setdefault(cell.id, cell) is not cell:
            raise UsageError(f"two cells would be called {cell.id}; rename a value of an axis")
    if not kept:
        raise UsageError("the config excludes every cell that was asked for; ask for others")
    return list(kept.values())


def _fixed(axis: str, words: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(fixed_value(axis, word) for word in words))


def default_targets(languages: Sequence[str]) -> list[Target]:
    names = (name for language in languages for name in LANGUAGES[language].defaults)
    return [*map(parse_target, dict.fromkeys(names))]


def _targets(matrix: Matrix, words: Sequence[str]) -> Sequence[Target]:
    """A target that is named without an arch keeps the archs that the matrix gives it."""
    targets = []
    for word in words:
        target = parse_target(word)
        listed = [other for other in matrix.targets if other.name == target.name]
        targets += listed if listed and names_no_arch(word) else [target]
    return targets or matrix.targets


def _devices(matrix: Matrix, overrides: Overrides, languages: Sequence[str]) -> list[_Device]:
    targets = _targets(matrix, overrides.targets) or default_targets(languages)
    fat = matrix.fat if overrides.fat is None else overrides.fat
    groups = [tuple(targets)] if fat else [(target,) for target in targets]
    codegens = _fixed("codegen", overrides.codegen) or matrix.codegen or _IMPLIED
    # Several Intel archs come to the same JIT cell.
    devices = (_device(group, codegen, fat, languages) for group in groups for codegen in codegens)
    return list(dict.fromkeys(devices))


def _device(
    targets: tuple[Target, ...], codegen: str | None, fat: bool, languages: Sequence[str]
) -> _Device:
    unsupported = None
    try:
        resolved = [_resolve(target, codegen, languages) for target in targets]
    except Unsupported as reason:
        unsupported = str(reason)
        resolved = [(target, str(codegen)) for target in targets]
    targets = tuple(dict.fromkeys(target for target, _ in resolved))
    codegen = ",".join(sorted({form for _, form in resolved}))
    # The id names the codegen only where the rest of it does not imply that.
    suffix = (codegen,) if unsupported or (codegen == "jit" and (fat or targets[0].archs)) else ()
    prefix = "fat" if fat else str(targets[0]).replace(":", "-").replace("/", "+")
    return _Device(targets, codegen, unsupported, prefix, suffix)


def _resolve(target: Target, codegen: str | None, languages: Sequence[str]) -> tuple[Target, str]:
    if codegen == "jit" and any(LANGUAGES[name].served([target], "jit") for name in languages):
        return target, "jit"
    if codegen == "jit" and "sycl" not in languages:
        raise LANGUAGES[languages[-1]].refusal([target])
    return resolve_codegen(target, codegen)


def _user_values(matrix: Matrix, overrides: Overrides) -> dict[str, Sequence[str]]:
    values: dict[str, Sequence[str]] = {name: axis.values for name, axis in matrix.axes.items()}
    for word, chosen in overrides.axes.items():
        if not matrix.axes:
            raise UsageError(f"unknown axis {word!r}; declare it in a config's Matrix(axes=...)")
        axis = matrix.axes[choice("axis", word, matrix.axes)]
        values[axis.name] = list(dict.fromkeys(map(axis.chosen, chosen)))
    return values


def _toolchains(
    matrix: Matrix, overrides: Overrides, language: str, portable: bool
) -> dict[Toolchain, str]:
    """Each with its part of a portable id. A path differs between machines; its position not."""
    words = dict.fromkeys(map(toolchain_value, overrides.toolchains)) or matrix.toolchains or [""]
    from_config = matrix.toolchains and not overrides.toolchains
    toolchains: dict[Toolchain, str] = {}
    with blame(matrix.origin) if from_config else contextlib.nullcontext():
        for position, word in enumerate(words, 1):
            name = f"toolchain{position}" if os.sep in word else word
            toolchain = (
                Toolchain(name, Path(word), language)
                if portable
                else find_toolchain(word, language)
            )
            toolchains.setdefault(toolchain, name)
    return toolchains

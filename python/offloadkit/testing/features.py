"""The features of a cell, and the conditions that REQUIRES, UNSUPPORTED and XFAIL put on them."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass

from lit.BooleanExpression import BooleanExpression

from offloadkit.config import Cell
from offloadkit.config.axes import BUILT_IN_AXES
from offloadkit.testing.devices import Device

# What intel/llvm's tests call each target. To most of them all three of Intel's are "spir".
_TARGET_NAMES = {
    "nvptx": ("nvidia",),
    "amdgcn": ("amd",),
    "spir64": ("spir",),
    "spir64_gen": ("spir", "spir_gen"),
    "spir64_x86_64": ("spir", "spir_x86_64"),
}
_ABILITIES = r"aspect-.*|sg-.*|igc-dev|two-or-more-gpu-devices|level_zero_v2_adapter"
_OF_A_DEVICE = (
    rf"{_ABILITIES}|cpu|gpu|accelerator|level_zero|opencl|cuda|hip|native_cpu|offload"
    r"|gpu-.*|any-device-is-.*|arch-(intel_|nvidia_|amd_|x86_64|\{\{).*"
)


@dataclass(frozen=True)
class Features:
    """Those that hold, and a pattern for those of which nothing is known."""

    present: frozenset[str]
    unknown: str | None = None

    @staticmethod
    def on(device: Device | None, features: Set[str]) -> "Features":
        if device is None:
            return Features(frozenset(features), _OF_A_DEVICE)
        return Features(device.features.union(features), _ABILITIES if device.assumed else None)

    def evaluate(self, expression: str) -> bool | None:
        """None if the answer depends on what is unknown."""
        if expression == "*":
            return True
        answer: bool | None = _ThreeValued(expression, self).parseAll()
        return answer


def cell_features(cell: Cell) -> set[str]:
    features = {"linux", "system-linux", "shell", "symlinks", f"language-{cell.language}"}
    for target in cell.targets:
        for name in (target.name, *_TARGET_NAMES.get(target.name, ())):
            features |= {f"target-{name}", f"any-target-is-{name}"}
    for axis, values in ({"toolchain": cell.toolchain.name} | cell.axes).items():
        for value in filter(None, re.split("[,/]", values or "")):
            value = value.partition(":")[0]
            features |= {f"{axis}-{value}", *([value] if axis in BUILT_IN_AXES else [])}
    implied = {"target-spir": "spir-family", "driver-new": "new-offload-model", "mode-debug": "O0"}
    return features | {name for cause, name in implied.items() if cause in features}


def fleet_features(devices: Sequence[Device]) -> set[str]:
    """What a build line may know of the devices that will run its output."""
    return {f"any-device-is-{name}" for device in devices for name in (device.runtime, device.kind)}


class _ThreeValued(BooleanExpression):  # type: ignore[misc]
    """lit's grammar under Kleene's logic, in which None is the unknown value."""

    value: bool | None

    def __init__(self, expression: str, features: Features) -> None:
        super().__init__(expression, set(features.present))
        self._unknown = features.unknown

    def parseMATCH(self) -> None:
        unknown = self._unknown and re.fullmatch(self._unknown, self.token)
        super().parseMATCH()
        if unknown and not self.value:
            self.value = None

    def parseNOT(self) -> None:
        if self.accept("!"):
            self.parseNOT()
            self.value = None if self.value is None else not self.value
        else:
            super().parseNOT()

    def parseAND(self) -> None:
        self._chain("&&", "parseNOT", decisive=False)

    def parseOR(self) -> None:
        self._chain("||", "parseAND", decisive=True)

    def _chain(self, operator: str, operand: str, *, decisive: bool) -> None:
        values: list[bool | None] = []
        while not values or self.accept(operator):
            getattr(self, operand)()
            values.append(self.value)
        self.value = decisive if decisive in values else None if None in values else not decisive

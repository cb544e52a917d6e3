"""What a run of lit tests was asked to do, whether by `offloadkit test` or by a lit.cfg."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias, cast, get_args

from offloadkit.config import Cell, Project
from offloadkit.config.checks import choice
from offloadkit.testing.devices import Device, discover
from offloadkit.toolchains import MissingPart, Toolchain
from offloadkit.toolchains.intel import OCLOC
from offloadkit.toolchains.stand_in import find_launcher

Phase: TypeAlias = Literal["full", "build-only", "run-only"]
DEFAULT_TIMEOUT = 600.0


@dataclass(frozen=True)
class Options:
    """`folder` takes the tests' outputs, and `params` are lit's.

    `with_mode` says that modes were asked for, so that tests get their flags. `timeout` is for each
    line that compiles nothing. `engine_env` has the variables that set up the launchers.
    `devices` are those of another machine, which is to run the tests.
    """

    project: Project
    cells: Sequence[Cell]
    folder: Path
    with_mode: bool
    params: Mapping[str, str]
    phase: Phase = "full"
    assumed: Sequence[Device] = ()
    timeout: float = DEFAULT_TIMEOUT
    engine_env: Mapping[str, str] = field(default_factory=dict)
    launcher: str = field(default_factory=find_launcher)
    devices: Mapping[Toolchain, Sequence[Device]] | None = None

    def is_on(self, parameter: str) -> bool:
        return self.params.get(parameter, "0").lower() not in ("0", "false", "no", "off")

    def listed(self, parameter: str) -> list[str]:
        words = self.params.get(parameter, "").replace(";", ",").split(",")
        return [word.strip() for word in words if word.strip()]

    def chosen_devices(self, toolchain: Toolchain) -> list[Device]:
        """Those that the parameter sycl_devices allows."""
        devices = discover(toolchain) if self.devices is None else self.devices.get(toolchain, ())
        allowed = set(self.listed("sycl_devices")) or {"all"}
        return [
            device
            for device in devices
            if allowed & {"all", device.selector, f"{device.runtime}:{device.kind}"}
        ]

    def ocloc_folder(self, toolchain: Toolchain) -> list[str]:
        """A test may build for an Intel GPU in any cell. Empty if there is no ocloc."""
        if toolchain.language != "sycl":
            return []
        try:
            return [str(OCLOC.choose(toolchain.probe, toolchain.default_driver).parent)]
        except MissingPart:
            return []


def phase_of(params: Mapping[str, str]) -> Phase:
    return cast("Phase", choice("test-mode", params.get("test-mode", "full"), get_args(Phase)))

"""The devices that can run a cell, and the features that tests know them by."""

import contextlib
import fcntl
import functools
import itertools
import os
import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from offloadkit.config import Cell
from offloadkit.errors import UsageError, suggestion
from offloadkit.toolchains import Target, Toolchain, checkup
from offloadkit.toolchains.intel_archs import RELEASES
from offloadkit.toolchains.languages import LANGUAGES
from offloadkit.toolchains.targets import BACKENDS

_FAMILIES = {
    "gpu-intel-gen12": ("12.0",),
    "gpu-intel-dg2": ("12.55", "12.56", "12.57"),
    "gpu-intel-pvc": ("12.60",),
}
_RUNTIMES = ("level_zero", "opencl", "cuda", "hip")


@dataclass(frozen=True)
class Device:
    """`listing` begins as its line from sycl-ls does. `arch` is as in intel_gpu_pvc, or empty.

    `selector` picks it in ONEAPI_DEVICE_SELECTOR. `driver` is the build of Intel's GPU driver.
    """

    runtime: str
    kind: str
    selector: str
    listing: str
    arch: str = ""
    abilities: frozenset[str] = frozenset()
    driver: int | None = None
    assumed: bool = False

    @property
    def features(self) -> frozenset[str]:
        release = _intel_release(self.arch.removeprefix("intel_gpu_"))
        archs = [f"intel_gpu_{name.replace('-', '_')}" for name in RELEASES.get(release, ())]
        families = (family for family, releases in _FAMILIES.items() if release in releases)
        names = (f"arch-{arch}" for arch in (self.arch, *archs) if arch)
        return self.abilities.union([self.runtime, self.kind], names, families)

    def runs(self, target: Target, *, has_ptx: bool = True) -> bool:
        backend = BACKENDS[target.name]
        if not re.match(backend.device, self.listing):
            return False
        if not (backend.arch_alias and self.arch and target.archs):
            return True
        own = self.arch.removeprefix(backend.arch_alias)
        return any(_arch_runs(own, arch, has_ptx) for arch in target.archs)


@functools.cache
def discover(toolchain: Toolchain) -> tuple[Device, ...]:
    """One of each sort of device: eight equal GPUs would only repeat each other."""
    found = [_read(device) for device in checkup.list_devices(toolchain)]
    sorts = {device.features: device for device in reversed(found)}
    return tuple(reversed(sorts.values()))


def suited(devices: Sequence[Device], cell: Cell) -> list[Device]:
    has_ptx = cell.language == "sycl" or cell.codegen == "jit"
    return [d for d in devices if any(d.runs(target, has_ptx=has_ptx) for target in cell.targets)]


def why_none(cell: Cell) -> str:
    cures = dict.fromkeys(map(LANGUAGES[cell.language].cure, cell.targets))
    return f"no device runs {','.join(map(str, cell.targets))}; it {', or '.join(cures)}"


def assume(name: str) -> Device:
    """Reads [RUNTIME:]ARCH, as in pvc, opencl:dg2, arch-nvidia_gpu_sm_90, cuda:gpu or cpu."""
    runtime, _, arch = name.strip().lower().rpartition(":")
    arch = re.sub(r"^(arch-)?((intel|nvidia|amd)_gpu_)?", "", arch)
    kind = "cpu" if arch == "cpu" else "gpu"
    if arch == "cpu" or (arch == "gpu" and runtime):
        usual, arch = "opencl", ""
    elif BACKENDS["nvptx"].accepts(arch):
        usual, arch = "cuda", f"nvidia_gpu_{arch}"
    elif BACKENDS["amdgcn"].accepts(arch):
        usual, arch = "hip", f"amd_gpu_{arch}"
    elif _intel_release(arch):
        usual, arch = "level_zero", f"intel_gpu_{arch.replace('-', '_')}"
    else:
        raise UsageError(f"unknown device {name!r}; name one like pvc, sm_90, gfx90a or cpu")
    runtime = runtime or usual
    if runtime not in _RUNTIMES:
        raise UsageError(f"unknown back end {runtime!r}; {suggestion(runtime, _RUNTIMES)}")
    vendor = "Intel" if usual in ("opencl", "level_zero") else ""
    selector = f"{runtime}:{kind}"
    return Device(runtime, kind, selector, f"[{selector}] {vendor}", arch, assumed=True)


@contextlib.contextmanager
def turn_on(devices: Sequence[Device], cpu_places: int) -> Iterator[None]:
    """Waits until none of this user's tests, in any process, is using one of these GPUs.

    Two back ends may drive one GPU, so a GPU's place goes by its arch.
    """
    names = {"cpu" if device.kind == "cpu" else device.arch or "gpu" for device in devices}
    with contextlib.ExitStack() as stack:
        for name in sorted(names):
            stack.callback(os.close, _take_place(name, cpu_places if name == "cpu" else 1))
        yield


def _take_place(name: str, places: int) -> int:
    turns = itertools.cycle(range(places))
    while True:
        place = next(turns)
        file = Path(tempfile.gettempdir(), f"offloadkit-{os.getuid()}-{name}-{place}.lock")
        descriptor = os.open(file, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return descriptor
        except BlockingIOError:
            os.close(descriptor)
        if place == places - 1:
            time.sleep(0.02)


def _read(listed: checkup.Device) -> Device:
    def words(label: str) -> list[str]:
        line = re.search(rf"^ *{label} *:(.*)$", listed.details, re.MULTILINE)
        return line[1].split() if line else []

    runtime, kind = listed.listing[1:].partition("]")[0].split(":")
    abilities = [f"aspect-{aspect}" for aspect in words("Aspects")]
    abilities += [f"sg-{size}" for size in words("info::device::sub_group_sizes")]
    if "Level-Zero V2" in listed.listing:
        abilities.append("level_zero_v2_adapter")
    driver = re.match(r"\d+\.\d+\.(\d{5})", "".join(words("Driver")))
    return Device(
        runtime,
        "accelerator" if kind == "fpga" else kind,
        listed.selector,
        listed.listing,
        "".join(words("Architecture")).replace("unknown", ""),
        frozenset(abilities),
        int(driver[1]) if driver and "Intel" in listed.listing else None,
    )


def _intel_release(arch: str) -> str:
    arch = arch.replace("_", "-")
    named = (release for release, names in RELEASES.items() if arch in names)
    return next(named, next((r for r in RELEASES if f"{arch}.".startswith(f"{r}.")), ""))


def _arch_runs(device: str, built: str, has_ptx: bool) -> bool:
    if (own := re.match(r"sm_(\d+)", device)) and (ptx := re.fullmatch(r"sm_(\d+)", built)):
        # The driver compiles PTX for any later GPU. Machine code stays within its generation.
        return int(own[1]) >= int(ptx[1]) and (has_ptx or own[1][:-1] == ptx[1][:-1])
    if built == "dg2":  # To ocloc this is the whole family.
        return _intel_release(device) in _FAMILIES["gpu-intel-dg2"]
    if release := _intel_release(built):
        return release == _intel_release(device)
    return re.sub(r"^(sm_\d+)[af]$", r"\1", built).partition(":")[0] == device

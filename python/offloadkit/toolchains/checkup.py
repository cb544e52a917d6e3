"""Finds out what a toolchain can do by building a small program and running it on each device."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from offloadkit import _core
from offloadkit.toolchains.backend import Invocation, Unsupported, Workaround
from offloadkit.toolchains.compiler import TRIAL_KERNEL
from offloadkit.toolchains.intel import cpu_runtime_fault
from offloadkit.toolchains.languages import LANGUAGES
from offloadkit.toolchains.part import MissingPart
from offloadkit.toolchains.targets import BACKENDS, Target
from offloadkit.toolchains.toolchain import Toolchain

_RUN_SECONDS = 60

# Failures that lie with the machine, whichever the target, and their cures.
_CURES = {
    r"'[a-z_]+' file not found|C\+\+ header location|cannot find -lstdc\+\+|cannot find crt": (
        "install g++, whose headers and libraries the compiler uses"
    ),
    r"cannot find.*libspirv": "this DPC++ lacks the target; run `offloadkit toolchain install`",
    r"[Uu]nsupported .*gpu architecture|invalid target ID|determine device target": (
        "name an arch that this toolchain knows"
    ),
}


@dataclass(frozen=True)
class Device:
    """`selector` picks it in ONEAPI_DEVICE_SELECTOR, and `listing` is its line from sycl-ls.

    `details` is its paragraph from `sycl-ls --verbose`.
    """

    selector: str
    name: str
    listing: str
    details: str = ""


@dataclass(frozen=True)
class Run:
    """`problem` is None if the kernel computed the right values."""

    device: Device
    problem: str | None = None
    cure: str = ""


@dataclass(frozen=True)
class Trial:
    """One target under one driver. `verdict` is builds, fails, missing or unsupported."""

    target: Target
    driver: str
    verdict: str
    problem: str = ""
    cure: str = ""
    workarounds: tuple[Workaround, ...] = ()
    runs: tuple[Run, ...] = ()

    @property
    def ok(self) -> bool:
        failed_runs = [run for run in self.runs if run.problem]
        return self.verdict in ("builds", "unsupported") and not failed_runs


def list_devices(toolchain: Toolchain) -> list[Device]:
    """For CUDA and HIP, the one that programs start on, written as sycl-ls would."""
    language = LANGUAGES[toolchain.language]
    if language.find_arch:
        if not (arch := language.find_arch(toolchain.probe)):
            return []
        alias = f"{BACKENDS[language.defaults[0]].arch_alias}{arch}"
        selector = f"{language.name}:0"
        listing = f"[{language.name}:gpu][{selector}] {arch}"
        return [Device(selector, arch, listing, f"Architecture: {alias}")]
    env = {**os.environ, **toolchain.run_env}
    env.pop("ONEAPI_DEVICE_SELECTOR", None)
    _, listing = _execute(toolchain.device_lister, env, "--verbose")
    lines = re.finditer(r"^\[\w+:\w+\]\[(\w+:\d+)\] (.*?)(?: \[[^]]*\])?$", listing, re.MULTILINE)
    details = iter(re.split(r"^ *Device \[#\d+\]:$", listing, flags=re.MULTILINE)[1:])
    return [Device(line[1], line[2], line[0], next(details, "")) for line in lines]


def try_targets(
    toolchain: Toolchain,
    cells: Sequence[tuple[Target, str]],
    devices: Sequence[Device],
    built: Callable[[Target, str], None],
) -> list[Trial]:
    """One trial for each target and driver in `cells`. `built` is called as each build ends."""
    trials: dict[tuple[Target, str], Trial] = {}
    invocations: dict[tuple[Target, str], Invocation] = {}
    for target, driver in cells:
        try:
            invocations[target, driver] = toolchain.invocation([target], driver)
        except (MissingPart, Unsupported) as error:
            verdict = "missing" if isinstance(error, MissingPart) else "unsupported"
            trials[target, driver] = Trial(target, driver, verdict, str(error))
    buildable = list(invocations)

    def report(position: int, record: _core.Record | None) -> None:
        if record:
            built(*buildable[position])

    with tempfile.TemporaryDirectory(prefix="offloadkit-doctor-") as folder:
        programs = [Path(folder, f"trial-{position}") for position in range(len(buildable))]
        commands = [
            _command(toolchain, invocation, program)
            for invocation, program in zip(invocations.values(), programs, strict=True)
        ]
        records = _core.build(commands, folder, _core.Settings(), report)
        for cell, record, program in zip(buildable, records, programs, strict=True):
            trial = Trial(*cell, "builds", workarounds=invocations[cell].workarounds)
            if record and record.culprit:
                trials[cell] = _diagnose(toolchain, trial, record.culprit)
            else:
                pattern = BACKENDS[trial.target.name].device
                suited = (device for device in devices if re.match(pattern, device.listing))
                runs = tuple(_run(toolchain, program, device) for device in suited)
                trials[cell] = replace(trial, runs=runs)
    return [trials[cell] for cell in cells]


def find_mismatches(toolchain: Toolchain, targets: Sequence[Target]) -> list[str]:
    """The user's own copies of CUDA, ROCm and ocloc that this compiler cannot work with."""
    needed = LANGUAGES[toolchain.language].parts
    parts = (part for target in targets for part in needed.get(target.name, ()))
    reasons = (
        part.mismatch(copy, toolchain.probe, toolchain.default_driver)
        for part in parts
        for copy in part.found()
        if copy != part.named()
    )
    return [] if toolchain.absent else list(filter(None, reasons))


def _command(toolchain: Toolchain, invocation: Invocation, program: Path) -> _core.Command:
    sycl = toolchain.language == "sycl"
    source = TRIAL_KERNEL.with_name("program.cpp" if sycl else "program.cu")
    argv = [str(toolchain.compiler), *invocation.link_flags, "-O2"]
    argv += [*([] if sycl else ["-x", toolchain.language]), str(source), *invocation.libraries]
    argv += ["-o", program.name]
    return _core.Command(argv, str(program.parent), invocation.env, str(program), [])


def _diagnose(toolchain: Toolchain, trial: Trial, culprit: _core.Record) -> Trial:
    output = culprit.stderr + culprit.stdout
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    telling = [line for line in lines if re.search("error|fatal", line, re.IGNORECASE)]
    ending = f"signal {culprit.signal}" if culprit.signal else f"status {culprit.exit_code}"
    words = next(iter(telling or lines), f"ended with {ending}")
    signed = re.match(r"\S+ (error|fatal)", words)
    problem = words if signed else f"{culprit.tool}: {words}"
    return replace(trial, verdict="fails", problem=problem, cure=_cure(toolchain, trial, output))


def _cure(toolchain: Toolchain, trial: Trial, output: str) -> str:
    for pattern, cure in _CURES.items():
        if re.search(pattern, output):
            return cure
    if "OpenCL" in output and (fault := cpu_runtime_fault(toolchain.probe.libraries)):
        return fault
    for part in LANGUAGES[toolchain.language].parts[trial.target.name]:
        copy = part.choose(toolchain.probe, trial.driver)
        if reason := part.mismatch(copy, toolchain.probe, trial.driver):
            return f"{reason}; {part.cure}"
    if os.environ.get("OFFLOADKIT_NO_WORKAROUNDS"):
        return "unset OFFLOADKIT_NO_WORKAROUNDS"
    return "this looks like the compiler's own fault; use the other driver or another toolchain"


def _run(toolchain: Toolchain, program: Path, device: Device) -> Run:
    env = {**os.environ, **toolchain.run_env, "ONEAPI_DEVICE_SELECTOR": device.selector}
    ok, output = _execute(program, env)
    if ok:
        return Run(device)
    fault = cpu_runtime_fault(toolchain.probe.libraries) if ":cpu]" in device.listing else None
    cure = fault or "name this device's arch in --targets, or update its driver"
    return Run(device, output.strip().partition("\n")[0], cure)


def _execute(program: Path, env: Mapping[str, str], *arguments: str) -> tuple[bool, str]:
    """A broken GPU driver can make a program hang or crash, which is a finding like any other."""
    try:
        done = subprocess.run(
            [program, *arguments],
            env=env,
            capture_output=True,
            errors="replace",
            timeout=_RUN_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    if done.returncode == 0:
        return True, done.stdout
    return False, done.stderr or f"ended with status {done.returncode}"

"""SPIR-V targets: Intel GPUs through ocloc, CPUs through opencl-aot, and any device by JIT."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from offloadkit.toolchains.backend import Backend, Draft, Unsupported, Workaround
from offloadkit.toolchains.part import Package, Part

_UNFOUND_AOT = Workaround("opencl-aot-path", "the new driver looks for opencl-aot only on PATH")
_CPU_CURE = "needs Intel's OpenCL CPU runtime, which `offloadkit toolchain install dpcpp` includes"


def cpu_runtime_fault(folder: Path) -> str | None:
    """The runtime finds its own files in /proc/self/maps, and stops reading a path at a space."""
    if " " not in str(folder.resolve()):
        return None
    return (
        f"Intel's CPU runtime does not work from {folder}, whose path has a space; to build or "
        "run for the CPU, install into another folder (OFFLOADKIT_TOOLCHAIN_DIR)"
    )


def _locate(path: Path) -> Path | None:
    programs = (path / "bin/ocloc", path / "ocloc", path)
    return next((file for file in programs if file.name == "ocloc" and file.is_file()), None)


def _gpu_flags(archs: Sequence[str]) -> tuple[str, ...]:
    return ("-Xsycl-target-backend=spir64_gen", f"-device {','.join(archs)}")


def _trial(ocloc: Path) -> tuple[Sequence[str], Mapping[str, str]]:
    flags = ["-fsycl-targets=spir64_gen", *_gpu_flags(GPU.default_archs)]
    return flags, {"PATH": os.pathsep.join([str(ocloc.parent), *os.get_exec_path()])}


OCLOC = Part(
    "ocloc",
    Package("ocloc", "Intel's GPU compiler, from Debian", megabytes=270, licence="MIT, LGPL, GPL"),
    _locate,
    lambda: [shutil.which("ocloc")],
    _trial,
    mismatches={
        "gen compiler command failed|'ocloc' failed": "cannot build this compiler's kernels"
    },
    prefer_users_own=True,
)


def _add_gpu(draft: Draft, archs: Sequence[str]) -> None:
    ocloc = OCLOC.choose(draft.compiler, draft.driver)
    draft.flags += _gpu_flags(archs)
    if shutil.which("ocloc") != str(ocloc):
        draft.env["PATH"] = os.pathsep.join([str(ocloc.parent), *draft.search_path()])


def _add_cpu(draft: Draft, archs: Sequence[str]) -> None:
    if len(archs) > 1:
        raise Unsupported("opencl-aot compiles for one instruction set at a time")
    for arch in archs:
        draft.flags += ["-Xsycl-target-backend=spir64_x86_64", f"-march={arch}"]
    if draft.driver != "new" or _UNFOUND_AOT not in draft.allowed or shutil.which("opencl-aot"):
        return
    program = draft.compiler.libraries.parent / "bin/opencl-aot"
    wrapper = draft.compiler.program("clang-linker-wrapper")
    if program.exists() and wrapper and not wrapper.with_name(program.name).exists():
        draft.workarounds.append(_UNFOUND_AOT)
        draft.env["PATH"] = os.pathsep.join([*draft.search_path(), str(program.parent)])


GPU = Backend(
    "spir64_gen",
    "spir64_gen",
    _add_gpu,
    device=r"\[(level_zero|opencl):gpu\].*Intel",
    device_cure="needs an Intel GPU and its compute runtime (Level Zero or OpenCL)",
    aliases=("spir64_gen-unknown-unknown",),
    arch_alias="intel_gpu_",
    arch_pattern=r"[a-z0-9][a-z0-9_.-]*",
    default_archs=("pvc",),
    jit_form="spir64",
    part=OCLOC,
)
CPU = Backend(
    "spir64_x86_64",
    "spir64_x86_64",
    _add_cpu,
    device=r"\[opencl:cpu\].*Intel",
    device_cure=_CPU_CURE,
    aliases=("spir64_x86_64-unknown-unknown",),
    arch_pattern=r"[a-z][a-z0-9.]*",
    jit_form="spir64",
    workarounds=(_UNFOUND_AOT,),
)
JIT = Backend(
    "spir64",
    "spir64",
    lambda draft, archs: None,
    device=r"\[(level_zero|opencl):",
    device_cure=_CPU_CURE,
    aliases=("spir64-unknown-unknown",),
    jit_form="spir64",
)

"""HIP for AMD GPUs, with clang."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from offloadkit.toolchains import amd
from offloadkit.toolchains.backend import Draft, Workaround, run_path
from offloadkit.toolchains.compiler import Compiler, output_of
from offloadkit.toolchains.language import Language, clang_flags
from offloadkit.toolchains.part import Package, Part

_ARCH = f"--offload-arch={amd.AMDGCN.default_archs[0]}"
_BARE = ("-x", "hip", _ARCH, "-nogpuinc", "-nogpulib")
_MACRO = "__AMDGCN_WAVEFRONT_SIZE"
_WAVEFRONT = Workaround("wavefront-size", f"HIP's headers use {_MACRO}, which this clang lacks")


def _runtime_folder(hip: Path) -> Path | None:
    folders = (hip / name for name in ("lib", "lib64", "lib/x86_64-linux-gnu"))
    return next((folder for folder in folders if (folder / "libamdhip64.so").exists()), None)


def _locate(path: Path) -> Path | None:
    return path if (path / "include/hip/hip_runtime.h").exists() and _runtime_folder(path) else None


def _on_machine() -> Iterator[str | Path | None]:
    yield os.environ.get("HIP_PATH")
    yield from amd.ROCM.on_machine()
    yield "/usr"


RUNTIME = Part(
    "HIP",
    Package(
        "hip-6.3.3",
        "HIP's runtime, and its headers from Debian",
        megabytes=450,
        licence="MIT, NCSA",
        conda_specs=("hip-runtime-amd=6.3.3",),
    ),
    _locate,
    _on_machine,
    trial=lambda hip: ([_ARCH, f"--hip-path={hip}", "-nogpulib", "-c"], {}),
    mismatches={"error": "does not work with this clang"},
    suffix="-runtime",
)
_BITCODE = replace(
    amd.ROCM,
    trial=lambda bitcode: ([_ARCH, "-nogpuinc", f"--rocm-device-lib-path={bitcode}", "-c"], {}),
)


def _add_flags(draft: Draft, archs: Mapping[str, Sequence[str]]) -> None:
    hip = RUNTIME.choose(draft.compiler, draft.driver)
    bitcode = _BITCODE.choose(draft.compiler, draft.driver)
    draft.flags += clang_flags(draft, archs["amdgcn"])
    draft.flags += [f"--hip-path={hip}", f"--rocm-device-lib-path={bitcode}"]
    if _WAVEFRONT in draft.allowed and _lacks_macro(draft.compiler, hip):
        draft.workarounds.append(_WAVEFRONT)
        draft.flags += ["-include", str(Path(__file__).parent / "workarounds/wavefront_size.h")]
    if draft.relocatable:
        draft.link_flags += ["-fgpu-rdc", "--hip-link"]
    draft.host_flags += ["-D__HIP_PLATFORM_AMD__", "-idirafter", str(hip / "include")]
    runtime = _runtime_folder(hip)
    assert runtime
    draft.libraries += [f"-L{runtime}", "-lamdhip64", *run_path(runtime)]


def _lacks_macro(compiler: Compiler, hip: Path) -> bool:
    if _MACRO.encode() not in (hip / "include/hip/hip_runtime.h").read_bytes():
        return False
    macros = compiler.ask(*_BARE, "--offload-device-only", "-dM", "-E", os.devnull).stdout
    return f"#define {_MACRO} " not in macros


def _find_arch(compiler: Compiler) -> str | None:
    rocm = Path(os.environ.get("ROCM_PATH") or "/opt/rocm")
    folders = [compiler.path.resolve().parent, rocm / "llvm/bin", *os.get_exec_path()]
    lister = shutil.which("amdgpu-arch", path=os.pathsep.join(map(str, folders)))
    return output_of([lister]) if lister else None


HIP = Language(
    "hip",
    "HIP",
    suffixes=(".hip", ".HIP"),
    parts={"amdgcn": (RUNTIME, _BITCODE)},
    defaults=("amdgcn",),
    jit_targets=(),
    switch=("-x", "hip"),
    probe_flags=(*_BARE, "-fgpu-rdc"),
    add_flags=_add_flags,
    borrows=(".cu", ".CU"),
    find_arch=_find_arch,
    device_cure="needs an AMD GPU of that arch, and its kernel driver",
    workarounds=(_WAVEFRONT,),
)

"""CUDA, with clang."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from offloadkit.toolchains import nvidia
from offloadkit.toolchains.backend import Draft, Workaround, quietly
from offloadkit.toolchains.compiler import TRIAL_KERNEL, Compiler, output_of
from offloadkit.toolchains.language import Language, clang_flags

_ARCH = f"--offload-arch={nvidia.NVPTX.default_archs[0]}"
_BARE = ("-x", "cuda", _ARCH, "-nogpuinc", "-nogpulib")
_COMMENTS = Workaround(
    "ptx-comments", "with -g, PTX has comments with accents, which ptxas refuses"
)
_PTX_ALONE = Path(__file__).parent / "workarounds/ptx_alone"


def _inside(toolkit: Path, *names: str) -> Path:
    """NVIDIA's installer links these into the toolkit's top folder, and conda does not."""
    folders = (toolkit / name for name in (f"targets/x86_64-linux/{names[-1]}", *names))
    return next((folder for folder in folders if folder.is_dir()), toolkit / names[-1])


def _header_flags(toolkit: Path) -> list[str]:
    # clang reads the release from include/cuda.h, and without it warns of an unknown one.
    quiet = [] if (toolkit / "include/cuda.h").exists() else ["-Wno-unknown-cuda-version"]
    return [f"--cuda-path={toolkit}", "-isystem", str(_inside(toolkit, "include")), *quiet]


_TOOLKIT = replace(
    nvidia.CUDA,
    trial=lambda toolkit: ([_ARCH, *_header_flags(toolkit), "-c"], {}),
    mismatches={**nvidia.CUDA.mismatches, "error": "does not work with this clang"},
)


def _objection(driver: str, jit: bool) -> str | None:
    if driver == "old":
        return "only the new driver links CUDA's relocatable device code"
    return "clang links CUDA's relocatable device code only ahead of time" if jit else None


def _add_flags(draft: Draft, archs: Mapping[str, Sequence[str]]) -> None:
    toolkit = _TOOLKIT.choose(draft.compiler, draft.driver)
    draft.flags += [*clang_flags(draft, archs["nvptx"]), *_header_flags(toolkit)]
    if _COMMENTS in draft.allowed and _copies_accents(draft.compiler):
        draft.workarounds.append(_COMMENTS)
        draft.flags += quietly(["-Xarch_device", "-fno-verbose-asm"])
    if draft.jit:
        draft.flags += ["--cuda-include-ptx=all", f"-B{_PTX_ALONE}"]
        draft.flags += quietly(["-Xcuda-fatbinary", f"--real={toolkit / 'bin/fatbinary'}"])
    if draft.relocatable:
        draft.link_flags += ["-fgpu-rdc", "--offload-link"]
    draft.host_flags += ["-isystem", str(_inside(toolkit, "include"))]
    draft.libraries += [f"-L{_inside(toolkit, 'lib64', 'lib')}", "-lcudart_static"]
    draft.libraries += ["-ldl", "-lrt", "-lpthread"]


def _copies_accents(compiler: Compiler) -> bool:
    source = str(TRIAL_KERNEL.with_name("accent.cu"))
    ptx = compiler.ask(*_BARE, "--offload-device-only", "-g", "-S", source, "-o", "-").stdout
    return not ptx.isascii()


def _find_arch(_: Compiler) -> str | None:
    """Asks the GPU's driver, since a machine that only runs programs has no compiler."""
    return output_of([sys.executable, "-I", str(TRIAL_KERNEL.with_name("cuda_arch.py"))])


CUDA = Language(
    "cuda",
    "CUDA",
    suffixes=(".cu", ".CU"),
    parts={"nvptx": (_TOOLKIT,)},
    defaults=("nvptx",),
    jit_targets=("nvptx",),
    switch=("-x", "cuda"),
    probe_flags=(*_BARE, "-fgpu-rdc"),
    add_flags=_add_flags,
    objection=_objection,
    find_arch=_find_arch,
    device_cure="needs an NVIDIA GPU of that arch, and its driver",
    workarounds=(_COMMENTS,),
)

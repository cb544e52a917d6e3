"""NVIDIA GPUs: the target nvptx, and the CUDA toolkit that it needs."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from offloadkit.toolchains.backend import Backend, Draft
from offloadkit.toolchains.llvm_gpu import FALSE_PATH, alone, corrected_path, target_flags
from offloadkit.toolchains.part import Package, Part

_TRIPLE = "nvptx64-nvidia-cuda"
_DEFAULT_ARCH = "sm_90"


def _locate(path: Path) -> Path | None:
    return path if (path / "bin/ptxas").exists() and (path / "nvvm/libdevice").is_dir() else None


def _on_machine() -> Iterator[str | Path | None]:
    yield from map(os.environ.get, ("CUDA_PATH", "CUDA_HOME", "CUDA_ROOT"))
    if ptxas := shutil.which("ptxas"):
        yield Path(ptxas).resolve().parent.parent
    yield from ("/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda")
    yield from sorted(Path("/usr/local").glob("cuda-*"), reverse=True)


CUDA = Part(
    "CUDA",
    Package(
        "cuda-12.9",
        "CUDA's assembler, libraries and headers",
        megabytes=500,
        licence="NVIDIA's CUDA EULA (proprietary)",
        conda_specs=(
            "cuda-version=12.9",
            "cuda-nvcc-tools",
            "cuda-nvvm-tools",
            "cuda-nvvm-impl",
            "cuda-cudart-dev",
            "cuda-cudart-static",
            "cuda-cccl",
            "cuda-crt-dev_linux-64",
            "libcurand-dev",
            "cuda-cuobjdump",
        ),
    ),
    _locate,
    _on_machine,
    trial=lambda cuda: ([*alone(_TRIPLE, _DEFAULT_ARCH), f"--cuda-path={cuda}"], {}),
    mismatches={
        "Unknown option '-image'": "is CUDA 13 or later, whose fatbinary this compiler cannot use",
        r"Unsupported \.version": "is too old for the PTX that this compiler writes",
    },
    suffix="-toolkit",
)


def _add_sycl(draft: Draft, archs: Sequence[str]) -> None:
    cuda = CUDA.choose(draft.compiler, draft.driver)
    draft.flags += [*target_flags(_TRIPLE, archs), f"--cuda-path={cuda}"]
    if libspirv := corrected_path(draft, _TRIPLE, _DEFAULT_ARCH):
        draft.flags.append(libspirv)


NVPTX = Backend(
    "nvptx",
    _TRIPLE,
    _add_sycl,
    device=r"\[cuda:",
    device_cure="needs an NVIDIA GPU, its driver, and a DPC++ with the CUDA adapter",
    aliases=("nvptx64",),
    arch_alias="nvidia_gpu_",
    arch_pattern=r"sm_\d+[af]?",
    default_archs=(_DEFAULT_ARCH,),
    part=CUDA,
    workarounds=(FALSE_PATH,),
)

"""AMD GPUs: the target amdgcn, and ROCm's device libraries."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from offloadkit.toolchains.backend import Backend, Draft, Workaround
from offloadkit.toolchains.llvm_gpu import FALSE_PATH, alone, corrected_path, target_flags
from offloadkit.toolchains.part import Package, Part

_TRIPLE = "amdgcn-amd-amdhsa"
_DEFAULT_ARCH = "gfx90a"
_DROPPED_PATH = Workaround(
    "rocm-path", "the new driver keeps --rocm-device-lib-path from the device link"
)


def _locate(path: Path) -> Path | None:
    folders = (path / "amdgcn/bitcode", path / "lib/amdgcn/bitcode", path)
    return next((folder for folder in folders if (folder / "ocml.bc").exists()), None)


def _on_machine() -> Iterator[str | Path | None]:
    yield from map(os.environ.get, ("ROCM_PATH", "HIP_DEVICE_LIB_PATH"))
    yield "/opt/rocm"
    yield from sorted(Path("/opt").glob("rocm-*"), reverse=True)


ROCM = Part(
    "ROCm",
    Package(
        "rocm-6.4.3",
        "ROCm's device libraries",
        megabytes=170,
        licence="NCSA",
        conda_specs=("rocm-device-libs=6.4.3",),
    ),
    _locate,
    _on_machine,
    trial=lambda bitcode: (
        [*alone(_TRIPLE, _DEFAULT_ARCH), f"--rocm-device-lib-path={bitcode}", "-c"],
        {},
    ),
    mismatches={r"Producer: '.*' Reader: '": "holds bitcode too new for this compiler"},
)


def _add_sycl(draft: Draft, archs: Sequence[str]) -> None:
    bitcode = ROCM.choose(draft.compiler, draft.driver)
    libraries = f"--rocm-device-lib-path={bitcode}"
    draft.flags += [*target_flags(_TRIPLE, archs), libraries]
    if libspirv := corrected_path(draft, _TRIPLE, _DEFAULT_ARCH):
        # The plain option holds for every target, so a fat binary has to confine it.
        draft.flags += ["-Xarch_amdgcn", libspirv] if len(draft.triples) > 1 else [libspirv]
    if draft.driver == "new" and _DROPPED_PATH in draft.allowed and _drops(draft, libraries):
        draft.workarounds.append(_DROPPED_PATH)
        if bitcode.match("amdgcn/bitcode"):
            draft.env["ROCM_PATH"] = str(bitcode.parent.parent)
        else:
            draft.env["HIP_DEVICE_LIB_PATH"] = str(bitcode)


def _drops(draft: Draft, libraries: str) -> bool:
    plan = draft.compiler.plan(
        *draft.compiler.driver_flags("new"), *alone(_TRIPLE, _DEFAULT_ARCH), libraries
    )
    return "--rocm-device-lib-path" not in plan.stderr.partition("clang-linker-wrapper")[2]


AMDGCN = Backend(
    "amdgcn",
    _TRIPLE,
    _add_sycl,
    device=r"\[hip:",
    device_cure="needs an AMD GPU, ROCm's runtime, and a DPC++ with the HIP adapter",
    arch_alias="amd_gpu_",
    arch_pattern=r"gfx(\d[0-9a-f]{2,}|\d+(-\d+)?-generic)(:(sramecc|xnack)[+-])*",
    default_archs=(_DEFAULT_ARCH,),
    part=ROCM,
    workarounds=(FALSE_PATH, _DROPPED_PATH),
)

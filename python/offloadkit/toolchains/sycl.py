"""SYCL, with icpx or a build of intel/llvm. Each vendor's file adds the flags of its targets."""

from collections.abc import Mapping, Sequence

from offloadkit.toolchains.backend import Draft, run_path
from offloadkit.toolchains.language import Language
from offloadkit.toolchains.targets import BACKENDS


def _add_flags(draft: Draft, archs: Mapping[str, Sequence[str]]) -> None:
    driver = draft.compiler.driver_flags(draft.driver)
    draft.flags += ["-fsycl", *driver, f"-fsycl-targets={','.join(draft.triples)}"]
    for name, listed in archs.items():
        BACKENDS[name].add_sycl(draft, listed)
    draft.link_flags += run_path(draft.compiler.libraries)


SYCL = Language(
    "sycl",
    "SYCL",
    suffixes=(),
    parts={name: (each.part,) if each.part else () for name, each in BACKENDS.items()},
    defaults=("nvptx", "amdgcn", "spir64_gen"),
    jit_targets=tuple(name for name, each in BACKENDS.items() if each.jit_form == name),
    switch=("-fsycl",),
    probe_flags=("-fsycl",),
    add_flags=_add_flags,
    workarounds=tuple(fix for each in BACKENDS.values() for fix in each.workarounds),
)

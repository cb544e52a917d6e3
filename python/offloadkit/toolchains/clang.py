"""Upstream clang, which compiles CUDA and HIP: where it may be, and the package of it."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from offloadkit.toolchains.part import Package

VARIABLE = "OFFLOADKIT_CLANG"
# Not conda-forge's `clangxx`, whose own libstdc++ and glibc would not link with the machine's.
CLANG = Package(
    "clang-22",
    "clang, lld and the offload tools",
    megabytes=850,
    licence="Apache-2.0 WITH LLVM-exception",
    conda_specs=("clang-22", "clang-tools=22", "libclang13=22", "lld=22", "llvm-tools=22"),
)


def add_plain_names(prefix: Path) -> None:
    """clang-linker-wrapper starts `clang`, and would take the one on PATH."""
    for name in ("clang", "clang++"):
        (prefix / "bin" / name).symlink_to(CLANG.name)


def on_machine() -> Iterator[str]:
    """The user's own: the plain names, then Debian's numbered ones from the newest down."""
    numbered = {
        program.name
        for folder in os.get_exec_path()
        for program in Path(folder).glob("clang++-*")
        if re.fullmatch(r"clang\+\+-\d\d", program.name)
    }
    rocm = Path(os.environ.get("ROCM_PATH") or "/opt/rocm", "llvm/bin/clang++")
    names = ("clang++", "amdclang++", *sorted(numbered, reverse=True), str(rocm))
    return filter(None, map(shutil.which, names))

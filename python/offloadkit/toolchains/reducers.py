"""llvm-reduce and C-Vise: where they may be, and the packages that install them on request."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from offloadkit.toolchains.part import Package
from offloadkit.toolchains.prefix import is_complete, toolchain_folder

DEFAULT_LLVM = 21
"""That of the default DPC++. A newer llvm-reduce writes some IR that it cannot read."""

CVISE = Package("cvise", "C-Vise, which shrinks source code", megabytes=250, licence="NCSA")


def llvm_reduce_package(version: int) -> Package:
    return Package(
        f"llvm-reduce-{version}",
        f"LLVM {version}'s tools, which shrink IR",
        megabytes=350,
        licence="Apache-2.0 WITH LLVM-exception",
        conda_specs=(f"llvm-tools={version}",),
    )


def llvm_reducers(own_folders: Iterable[Path], version: int | None) -> list[Path]:
    """Every llvm-reduce in sight: a toolchain's own, those on PATH, then the installed ones.

    After the toolchain's own come those whose name shows that they are of its LLVM `version`.
    """
    own = [folder / "llvm-reduce" for folder in own_folders]
    others = [
        program
        for folder in os.get_exec_path()
        for program in sorted(Path(folder).glob("llvm-reduce*"), reverse=True)
        if re.fullmatch(r"llvm-reduce(-\d+)?", program.name)
    ]
    prefixes = filter(is_complete, sorted(toolchain_folder().glob("llvm-reduce-*"), reverse=True))
    others += [prefix / "bin/llvm-reduce" for prefix in prefixes]
    others.sort(key=lambda program: f"llvm-reduce-{version}" not in program.parts)
    return list(dict.fromkeys(path.resolve() for path in own + others if shutil.which(path)))


def find_cvise() -> Path | None:
    if program := shutil.which("cvise"):
        return Path(program).absolute()
    return CVISE.prefix / "bin/cvise" if CVISE.installed else None

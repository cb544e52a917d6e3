"""What the NVIDIA and AMD targets share: how archs are named, and the built-ins in libspirv."""

import re
from collections.abc import Sequence
from pathlib import Path

from offloadkit.toolchains.backend import Draft, Workaround

FALSE_PATH = Workaround("libspirv-path", "-### prints a path to libspirv that does not exist")


def target_flags(triple: str, archs: Sequence[str]) -> list[str]:
    """Names the archs of a target that LLVM itself compiles for."""
    option = f"-Xsycl-target-backend={triple}"
    return [flag for arch in archs for flag in (option, f"--offload-arch={arch}")]


def alone(triple: str, arch: str) -> list[str]:
    """The flags of a probe for one such target."""
    return [f"-fsycl-targets={triple}", *target_flags(triple, [arch])]


def corrected_path(draft: Draft, triple: str, probe_arch: str) -> str | None:
    """The flag that makes the driver print the libspirv that it uses, if it needs one."""
    if FALSE_PATH not in draft.allowed:
        return None
    flags = (*alone(triple, probe_arch), "-nogpulib", "-c")
    printed = re.search(r'"([^"]*libspirv[^"/]*\.bc)"', draft.compiler.plan(*flags).stderr)
    if not printed or Path(printed[1]).exists():
        return None
    for folder in ("clc", "../share/clc"):
        if (path := draft.compiler.libraries / folder / Path(printed[1]).name).exists():
            draft.workarounds.append(FALSE_PATH)
            return f"-fsycl-libspirv-path={path}"
    return None

"""What `offloadkit toolchain install` offers, and the installing of it."""

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from offloadkit.errors import UsageError
from offloadkit.toolchains.clang import CLANG, VARIABLE, add_plain_names
from offloadkit.toolchains.debian import add_hip_headers, fill_with_cvise, fill_with_ocloc
from offloadkit.toolchains.discovery import DEFAULT_DPCPP
from offloadkit.toolchains.hip import RUNTIME
from offloadkit.toolchains.languages import LANGUAGES, PARTS
from offloadkit.toolchains.part import Package
from offloadkit.toolchains.prefix import create, fill_from_conda, toolchain_folder
from offloadkit.toolchains.reducers import CVISE, DEFAULT_LLVM, llvm_reduce_package
from offloadkit.toolchains.sycl import SYCL
from offloadkit.toolchains.targets import Target


def select_packages(names: Sequence[str]) -> list[Package]:
    """The packages with these names. A language's stands for all that it needs; none is SYCL."""
    offered = {"dpcpp": _dpcpp(DEFAULT_DPCPP)}
    offered |= {part.install_name: part.package for each in SYCL.parts.values() for part in each}
    offered["llvm-reduce"] = llvm_reduce_package(DEFAULT_LLVM)
    known = offered | {part.install_name: part.package for part in PARTS}
    known |= {"clang": CLANG, "cvise": CVISE}
    languages = {
        name: ["clang", *(part.install_name for each in language.parts.values() for part in each)]
        for name, language in LANGUAGES.items()
    } | {"sycl": list(offered)}
    choices = ", ".join([*languages, *known])
    known |= {package.name: package for package in known.values()}

    def select(name: str) -> Package:
        if name in known:
            return known[name]
        if re.fullmatch(r"dpcpp-\d+\.\d+\.\d+", name):
            return _dpcpp(name)
        if match := re.fullmatch(r"llvm-reduce-(\d\d)", name):
            return llvm_reduce_package(int(match[1]))
        raise UsageError(
            f"cannot install '{name}'; the choices are {choices}, "
            "or another DPC++ release such as dpcpp-2025.2.0"
        )

    words = " ".join(names).lower().replace(",", " ").split()
    parts = (part for word in words or ["sycl"] for part in languages.get(word, [word]))
    return list(dict.fromkeys(map(select, parts)))


def parts_needed(toolchain: str, targets: Sequence[Target], languages: Sequence[str]) -> list[str]:
    """The names to install for a toolchain as a matrix lists it; "" is the default one."""
    names = []
    for language in languages:
        variable, usual = (
            ("OFFLOADKIT_TOOLCHAIN", "dpcpp") if language == "sycl" else (VARIABLE, "clang")
        )
        named = toolchain if language == "sycl" or "sycl" not in languages else ""
        wanted = (named or os.environ.get(variable) or usual).strip().lower()
        needs = LANGUAGES[language].parts
        served = [target.name for target in targets if target.name in needs]
        if served and re.fullmatch(rf"dpcpp(-\d+\.\d+\.\d+)?|clang|{CLANG.name}", wanted):
            names.append(wanted)
        names += [part.install_name for name in served for part in needs[name]]
    return names


def check_machine(packages: Sequence[Package]) -> None:
    """Refuses, before any download, an installation that could not work."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise UsageError("these toolchains are for x86-64 Linux; name your own with --toolchain")
    folder = toolchain_folder()
    cure = "set OFFLOADKIT_TOOLCHAIN_DIR to another folder"
    if os.pathsep in str(folder):
        raise UsageError(f"{folder} holds a ':', which search paths cannot express; {cure}")
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise UsageError(f"cannot write into {existing}; {cure}")
    needed = sum(package.megabytes for package in packages)
    if (free := shutil.disk_usage(existing).free // 10**6) < needed:
        raise UsageError(f"{needed} MB are needed, and {existing} has {free} MB free; {cure}")


def install(package: Package) -> None:
    """Safe to interrupt, to repeat, and to run in two processes at once."""
    from_apt = {"ocloc": fill_with_ocloc, "cvise": fill_with_cvise}
    fill = from_apt.get(package.name) or partial(fill_from_conda, package.conda_specs)
    finish = {CLANG: add_plain_names, RUNTIME.package: add_hip_headers}.get(package)

    def fill_and_finish(prefix: Path) -> None:
        fill(prefix)
        if finish:
            finish(prefix)

    try:
        create(package.prefix, fill_and_finish)
    except subprocess.CalledProcessError as error:
        raise UsageError(f"{error.cmd[0]} failed with status {error.returncode}") from error
    except OSError as error:
        raise UsageError(str(error).strip()) from error


def _dpcpp(name: str) -> Package:
    return Package(
        name,
        "Intel's SYCL compiler and CPU runtime",
        megabytes=3300,
        licence="Intel's End User License Agreement (proprietary)",
        conda_specs=(f"dpcpp_impl_linux-64=={name.removeprefix('dpcpp-')}",),
    )

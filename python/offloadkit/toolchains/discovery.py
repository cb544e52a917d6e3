"""Finds compilers: those that offloadkit installed, and the user's own."""

import os
import re
import shutil
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from offloadkit.errors import UsageError
from offloadkit.toolchains import clang
from offloadkit.toolchains.prefix import is_complete, toolchain_folder
from offloadkit.toolchains.toolchain import Toolchain

DEFAULT_DPCPP = "dpcpp-2025.3.2"
_COMPILERS = ("icpx", "dpclang++", "clang++")
_CURE = "run `offloadkit toolchain install`, or give --toolchain the path of a compiler"


def find_toolchain(
    name_or_path: str | os.PathLike[str] | None = None, language: str = "sycl"
) -> Toolchain:
    """The toolchain with this name, compiler or folder; by default, the first one found."""
    variable = "OFFLOADKIT_TOOLCHAIN" if language == "sycl" else clang.VARIABLE
    if wanted := os.fspath(name_or_path or os.environ.get(variable, "")).strip():
        return replace(_named(wanted), language=language)
    if language != "sycl":
        absent = Toolchain(clang.CLANG.name, clang.CLANG.prefix / "bin/clang++", language, True)
        return next(all_clangs(language), absent)
    if first := next(all_toolchains(), None):
        return first
    raise UsageError(f"no SYCL compiler was found; {_CURE}")


def _named(wanted: str) -> Toolchain:
    if os.sep not in wanted:
        for toolchain in (*_installed(), *_installed_clang()):
            if wanted.lower() in (toolchain.name, toolchain.name.partition("-")[0]):
                return toolchain
    path = Path(wanted).expanduser()
    if compiler := shutil.which(path if os.sep in wanted else wanted) or _compiler_in(path):
        return _users_own(Path(compiler))
    known = {toolchain.name: toolchain for toolchain in (*all_toolchains(), *all_clangs())}
    if wanted in known:
        return known[wanted]
    cure = _CURE
    if re.fullmatch(rf"dpcpp-[\d.]+|{clang.CLANG.name}", wanted):
        cure = f"run `offloadkit toolchain install {wanted}`"
    others = f" (there is {', '.join(known)})" if known else ""
    raise UsageError(f"toolchain '{wanted}' was not found{others}; {cure}")


def all_toolchains() -> Iterator[Toolchain]:
    """Every SYCL compiler in sight, the default first."""
    seen = set()
    for toolchain in _installed():
        seen.add(toolchain.compiler.resolve())
        yield toolchain
    for compiler in filter(None, _on_machine()):
        if (real := Path(compiler).resolve()) not in seen:
            seen.add(real)
            toolchain = _users_own(Path(compiler))
            # Upstream clang accepts -fsycl, but has no runtime to link.
            if toolchain.compiles_language and toolchain.device_lister.exists():
                yield toolchain


def all_clangs(language: str = "cuda") -> Iterator[Toolchain]:
    """Every clang in sight that compiles the language and has the new driver, the default first."""
    yield from (replace(toolchain, language=language) for toolchain in _installed_clang())
    seen = {toolchain.compiler.resolve() for toolchain in _installed_clang()}
    for compiler in map(Path, clang.on_machine()):
        if (real := compiler.resolve()) not in seen:
            seen.add(real)
            toolchain = replace(_users_own(compiler), language=language)
            if "new" in toolchain.drivers:
                yield toolchain


def _installed_clang() -> list[Toolchain]:
    package = clang.CLANG
    return [Toolchain(package.name, package.prefix / "bin/clang++")] if package.installed else []


def _installed() -> list[Toolchain]:
    prefixes = sorted(
        filter(is_complete, toolchain_folder().glob("dpcpp-*")),
        key=lambda prefix: (prefix.name == DEFAULT_DPCPP, prefix.name),
        reverse=True,
    )
    return [Toolchain(prefix.name, prefix / "bin/icpx") for prefix in prefixes]


def _on_machine() -> Iterator[str | None]:
    yield from map(shutil.which, _COMPILERS)
    if home := os.environ.get("DPCPP_HOME"):
        yield _compiler_in(Path(home, "llvm/build"))
    for root in (os.environ.get("ONEAPI_ROOT"), "/opt/intel/oneapi", Path.home() / "intel/oneapi"):
        if root:
            yield from map(_compiler_in, sorted(Path(root).glob("compiler/*"), reverse=True))


def _compiler_in(folder: Path) -> str | None:
    programs = (folder / inner / name for inner in ("bin", "") for name in _COMPILERS)
    return next(filter(None, (shutil.which(path.absolute()) for path in programs)), None)


def _users_own(compiler: Path) -> Toolchain:
    # Not resolved: a driver takes its mode from the name by which it is called.
    compiler = compiler.absolute()
    # Two builds of one compiler differ only in their folders.
    return Toolchain(f"{compiler.name}-{zlib.crc32(bytes(compiler)) >> 8:06x}", compiler)

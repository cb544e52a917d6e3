"""`offloadkit stand-in`: writes one path that is a compiler with the launcher in front of it."""

import argparse
import shutil
from pathlib import Path

from offloadkit.errors import UsageError
from offloadkit.toolchains import find_toolchain
from offloadkit.toolchains.stand_in import is_stand_in, write_stand_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "compiler",
        metavar="COMPILER",
        nargs="?",
        help="a path, or a name on PATH; default: the SYCL compiler that `build` would use",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        required=True,
        help="the file to write, or a folder in which it gets the compiler's name",
    )
    parser.set_defaults(compiler_flags=[])


def run(arguments: argparse.Namespace) -> int:
    compiler = _real_compiler(arguments.compiler)
    path = Path(arguments.output).expanduser().absolute()
    if path.is_dir() or arguments.output.endswith("/"):
        path /= compiler.name
    write_stand_in(path, compiler, arguments.compiler_flags)
    print(path)
    return 0


def _real_compiler(name: str | None) -> Path:
    if name is None:
        return find_toolchain(None).compiler
    if not (found := shutil.which(Path(name).expanduser() if "/" in name else name)):
        raise UsageError(f"{name} is no program, and is not on PATH; give the compiler's path")
    if is_stand_in(Path(found)):
        raise UsageError(f"{found} is a stand-in itself; give the real compiler's path")
    return Path(found)

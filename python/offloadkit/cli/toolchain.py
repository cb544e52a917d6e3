"""Installs toolchains into a private folder, and lists those in sight."""

import argparse
import sys

from offloadkit.errors import UsageError
from offloadkit.toolchains.discovery import all_clangs, all_toolchains
from offloadkit.toolchains.install import check_machine, install, select_packages
from offloadkit.toolchains.intel import cpu_runtime_fault
from offloadkit.toolchains.languages import PARTS
from offloadkit.toolchains.part import Package
from offloadkit.toolchains.prefix import toolchain_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    installer = actions.add_parser(
        "install",
        help="install compilers, and what their targets need",
        description="Install toolchains without root. OFFLOADKIT_TOOLCHAIN_DIR moves the folder.",
        epilog="example: offloadkit toolchain install dpcpp-2025.2.0 cuda",
    )
    installer.add_argument(
        "parts",
        nargs="*",
        metavar="PART",
        help="a language, for all that it needs: sycl (the default), cuda, hip; or one of dpcpp, "
        "dpcpp-VERSION, clang, cuda-toolkit, rocm, hip-runtime, ocloc, llvm-reduce, cvise",
    )
    installer.add_argument("-y", "--yes", action="store_true", help="accept the licences unasked")
    actions.add_parser("list", help="show the compilers and vendors' parts that are in sight")


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "install":
        install_packages(select_packages(arguments.parts), ask=not arguments.yes)
    else:
        _list()
    return 0


def install_packages(packages: list[Package], ask: bool) -> None:
    missing = []
    for package in packages:
        if package.installed:
            print(f"{package.name} is already installed")
        else:
            missing.append(package)
    if not missing:
        return
    check_machine(missing)
    print(f"To be installed into {toolchain_folder()}:")
    for package in missing:
        print(f"  {package.name:16}{package.megabytes:5} MB  {package.contents}")
        print(f"{'':28}licence: {package.licence}")
    if fault := cpu_runtime_fault(toolchain_folder()):
        print(f"Note: {fault}")
    if ask and not _agreed():
        raise UsageError("nothing was installed; answer y, or pass --yes, to accept the licences")
    failures = []
    for position, package in enumerate(missing, 1):
        print(f"[{position}/{len(missing)}] Installing {package.name}", flush=True)
        try:
            install(package)
        except UsageError as error:
            # Each part serves other targets, so one that fails does not hold up the rest.
            failures.append(f"{package.name} was not installed: {error}")
    if failures:
        raise UsageError("\n".join(failures))
    print("Done. `offloadkit doctor` tries each target.")


def _agreed() -> bool:
    print("Accept these licences and install? [y/N] ", end="", flush=True)
    answer = sys.stdin.readline()
    if not answer.endswith("\n"):
        print()
    return answer.strip().lower() in ("y", "yes")


def _list() -> None:
    for title, toolchains, command in (
        ("SYCL", list(all_toolchains()), "install"),
        ("CUDA and HIP", list(all_clangs()), "install clang"),
    ):
        print(f"Compilers for {title} (the first is the default)")
        for toolchain in toolchains:
            print(f"  {toolchain.name:18}{toolchain.compiler}\n{'':20}{toolchain.version}")
        if not toolchains:
            print(f"  none; run `offloadkit toolchain {command}`")
    for part in PARTS:
        print(part.name)
        copies = [("named", part.named()), ("installed", part.installed())]
        copies += [("found", path) for path in part.found()]
        lines = [f"  {origin:18}{path}" for origin, path in copies if path]
        cure = f"  none; run `offloadkit toolchain install {part.install_name}`"
        print("\n".join(lines) or cure)

"""A SYCL compiler, and how to call it for given targets."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from offloadkit.errors import UsageError
from offloadkit.toolchains.backend import Draft, Invocation, Unsupported, Workaround
from offloadkit.toolchains.compiler import Compiler
from offloadkit.toolchains.targets import BACKENDS, Target


@dataclass(frozen=True)
class Toolchain:
    """`name` is fit for a cell's id. Nothing is probed until it is asked for."""

    name: str
    compiler: Path

    @cached_property
    def probe(self) -> Compiler:
        return Compiler(self.compiler)

    @property
    def version(self) -> str:
        return self.probe.version

    @property
    def compiles_sycl(self) -> bool:
        return self.probe.default_driver is not None

    @property
    def default_driver(self) -> str:
        if self.probe.default_driver is None:
            said = self.probe.plan().stderr.strip().rpartition("\n")[2][:200]
            raise UsageError(
                f"{self.compiler} does not compile SYCL (given -fsycl, it said: {said}); name "
                "oneAPI's icpx or an intel/llvm clang++, or run `offloadkit toolchain install`"
            )
        return self.probe.default_driver

    @property
    def drivers(self) -> tuple[str, ...]:
        """Those of "old" and "new" that it has."""
        return self.probe.drivers

    @cached_property
    def archiver(self) -> Path:
        if program := self.probe.program("llvm-ar") or self.probe.program("ar"):
            return program
        raise UsageError("static libraries need llvm-ar or ar; install binutils")

    @cached_property
    def run_env(self) -> dict[str, str]:
        """What its programs need on top of the user's environment to find runtimes and devices."""
        libraries = self.probe.libraries
        search = filter(None, [str(libraries), os.environ.get("LD_LIBRARY_PATH")])
        env = {"LD_LIBRARY_PATH": os.pathsep.join(search)}
        vendors = libraries.parent / "etc/OpenCL/vendors"
        if vendors.is_dir() and "OCL_ICD_VENDORS" not in os.environ:
            env["OCL_ICD_VENDORS"] = str(vendors)
        return env

    @cached_property
    def device_lister(self) -> Path:
        return self.probe.libraries.parent / "bin/sycl-ls"

    def invocation(self, targets: Sequence[Target], driver: str | None = None) -> Invocation:
        """The flags and variables that put all of `targets` into one binary.

        Raises Unsupported for what cannot be built, and MissingPart for what could be.
        """
        default = self.default_driver
        driver = driver or default
        if driver != default and driver not in self.drivers:
            raise Unsupported(f"{self.name} has no {driver} offload driver")
        archs: dict[str, dict[str, None]] = {}
        for target in targets:
            archs.setdefault(target.name, {}).update(dict.fromkeys(target.archs))
        backends = [backend for name, backend in BACKENDS.items() if name in archs]
        triples = [backend.triple for backend in backends]
        draft = Draft(self.probe, driver, triples, _allowed_workarounds())
        for backend in backends:
            backend.add_sycl(draft, list(archs[backend.name]))
        flags = (
            "-fsycl",
            *self.probe.driver_flags(driver),
            f"-fsycl-targets={','.join(triples)}",
            *draft.flags,
        )
        # -Wl would split a path at its commas.
        run_path = ("-Xlinker", f"-rpath={self.probe.libraries}")
        workarounds = tuple(dict.fromkeys(draft.workarounds))
        return Invocation(flags, flags + run_path, draft.env, workarounds)


def _allowed_workarounds() -> frozenset[Workaround]:
    known = {each.name: each for backend in BACKENDS.values() for each in backend.workarounds}
    refused = set(os.environ.get("OFFLOADKIT_NO_WORKAROUNDS", "").lower().replace(",", " ").split())
    if unknown := refused - {*known, "all"}:
        raise UsageError(
            f"OFFLOADKIT_NO_WORKAROUNDS names '{min(unknown)}'; use {', '.join(known)} or all"
        )
    return frozenset(each for name, each in known.items() if not refused & {name, "all"})

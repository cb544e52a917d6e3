"""A compiler for one language, and how to call it for given targets."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from offloadkit.errors import UsageError
from offloadkit.toolchains import clang
from offloadkit.toolchains.backend import Draft, Invocation, Unsupported, Workaround
from offloadkit.toolchains.compiler import Compiler
from offloadkit.toolchains.languages import LANGUAGES
from offloadkit.toolchains.part import MissingPart
from offloadkit.toolchains.targets import BACKENDS, Target


@dataclass(frozen=True)
class Toolchain:
    """`name` is fit for a cell's id. Nothing is probed until it is asked for.

    An `absent` one stands for a clang that was not found, which a machine that only runs programs
    has no use for.
    """

    name: str
    compiler: Path
    language: str = "sycl"
    absent: bool = False

    @cached_property
    def probe(self) -> Compiler:
        language = LANGUAGES[self.language]
        return Compiler(self.compiler, language.switch, language.probe_flags)

    @property
    def version(self) -> str:
        return self.probe.version

    @property
    def compiles_language(self) -> bool:
        return self.probe.default_driver is not None

    @property
    def default_driver(self) -> str:
        if self.absent:
            return "new"
        if self.probe.default_driver is None:
            language = LANGUAGES[self.language]
            said = self.probe.plan().stderr.strip().rpartition("\n")[2][:200]
            raise UsageError(
                f"{self.compiler} does not compile {language.title} (given "
                f"{' '.join(language.switch)}, it said: {said}); {language.compiler_cure}"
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
        if self.language != "sycl":
            return {}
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

    def invocation(
        self,
        targets: Sequence[Target],
        driver: str | None = None,
        codegen: str | None = None,
        *,
        relocatable: bool = False,
    ) -> Invocation:
        """The flags and variables that put those of `targets` which it serves into one binary.

        Raises Unsupported for what cannot be built, and MissingPart for what could be.
        """
        language = LANGUAGES[self.language]
        if not (served := language.served(targets, codegen)):
            raise language.refusal(targets)
        default = self.default_driver
        driver = driver or default
        if relocatable and (objection := language.objection(driver, codegen == "jit")):
            raise Unsupported(objection)
        if self.absent:
            raise MissingPart(
                f"no clang that compiles {language.title} was found; run `offloadkit toolchain "
                f"install {language.name}`, or set {clang.VARIABLE} to your own clang++"
            )
        if driver != default and driver not in self.drivers:
            raise Unsupported(f"{self.name} has no {driver} offload driver")
        archs = {
            name: list(dict.fromkeys(a for each in served if each.name == name for a in each.archs))
            for name in BACKENDS
            if any(each.name == name for each in served)
        }
        triples = [BACKENDS[name].triple for name in archs]
        allowed = _allowed_workarounds()
        draft = Draft(self.probe, driver, triples, allowed, codegen == "jit", relocatable)
        language.add_flags(draft, archs)
        return Invocation(
            tuple(draft.flags),
            (*draft.flags, *draft.link_flags),
            draft.env,
            tuple(dict.fromkeys(draft.workarounds)),
            tuple(draft.libraries),
            tuple(draft.host_flags),
        )


def _allowed_workarounds() -> frozenset[Workaround]:
    known = {each.name: each for language in LANGUAGES.values() for each in language.workarounds}
    refused = set(os.environ.get("OFFLOADKIT_NO_WORKAROUNDS", "").lower().replace(",", " ").split())
    if unknown := refused - {*known, "all"}:
        raise UsageError(
            f"OFFLOADKIT_NO_WORKAROUNDS names '{min(unknown)}'; use {', '.join(known)} or all"
        )
    return frozenset(each for name, each in known.items() if not refused & {name, "all"})

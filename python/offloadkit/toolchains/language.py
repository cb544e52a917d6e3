"""What each language's file provides: its sources, its targets, and what building it takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from offloadkit.toolchains.backend import Draft, Unsupported, Workaround
from offloadkit.toolchains.compiler import Compiler
from offloadkit.toolchains.part import Part
from offloadkit.toolchains.targets import BACKENDS, Target


@dataclass(frozen=True, eq=False)
class Language:
    """One offload language.

    `suffixes` are those of its own sources, and `borrows` those that it takes from another language
    if a config asks. `parts` has what each of its targets needs, and `defaults` are built if no
    target is named. `jit_targets` can be left for the device's driver to compile.

    `switch` turns it on in a trial build, and `probe_flags` in a plan that shows the driver.
    `add_flags` fills in a draft, given the archs of each target. `find_arch` gives the arch of the
    GPU that its programs run on, if there is one; SYCL's runtime lists its devices itself.
    `objection` says why relocatable device code cannot be linked under a driver, or as JIT.
    """

    name: str
    title: str
    suffixes: tuple[str, ...]
    parts: Mapping[str, tuple[Part, ...]] = field(repr=False)
    defaults: tuple[str, ...]
    jit_targets: tuple[str, ...]
    switch: tuple[str, ...]
    probe_flags: tuple[str, ...]
    add_flags: Callable[[Draft, Mapping[str, Sequence[str]]], None]
    borrows: tuple[str, ...] = ()
    find_arch: Callable[[Compiler], str | None] | None = None
    device_cure: str | None = None
    objection: Callable[[str, bool], str | None] = lambda driver, jit: None
    workarounds: tuple[Workaround, ...] = ()

    @property
    def compiler_cure(self) -> str:
        if self.name == "sycl":
            return (
                "name oneAPI's icpx or an intel/llvm clang++, or run `offloadkit toolchain install`"
            )
        return f"name a recent clang++, or run `offloadkit toolchain install {self.name}`"

    def served(self, targets: Sequence[Target], codegen: str | None) -> tuple[Target, ...]:
        """Those of a cell's targets that it builds for."""
        names = self.jit_targets if codegen == "jit" else self.parts
        return tuple(target for target in targets if target.name in names)

    def refusal(self, targets: Sequence[Target]) -> Unsupported:
        """Why it serves none of these targets."""
        if own := self.served(targets, None):
            return Unsupported(f"{self.title} for {own[0].name} is always compiled ahead of time")
        return Unsupported(f"{self.title} builds only for {', '.join(self.parts)}")

    def cure(self, target: Target) -> str:
        """What a machine needs in order to run its programs."""
        return self.device_cure or BACKENDS[target.name].device_cure


def clang_flags(draft: Draft, archs: Sequence[str]) -> list[str]:
    """What CUDA and HIP spell alike."""
    return [
        *([] if "++" in draft.compiler.path.name else ["--driver-mode=g++"]),
        *draft.compiler.driver_flags(draft.driver),
        *(f"--offload-arch={arch}" for arch in archs),
    ]

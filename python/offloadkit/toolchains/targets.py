"""Targets as users write them."""

import re
from dataclasses import dataclass

from offloadkit.errors import UsageError
from offloadkit.toolchains import amd, intel, intel_archs, nvidia
from offloadkit.toolchains.backend import Backend, Unsupported

BACKENDS = {
    backend.name: backend for backend in (nvidia.NVPTX, amd.AMDGCN, intel.GPU, intel.JIT, intel.CPU)
}
_SPELLINGS = {
    spelling: backend
    for backend in BACKENDS.values()
    for spelling in (backend.name, backend.triple, *backend.aliases)
}


@dataclass(frozen=True)
class Target:
    """A kind of device, and the archs of it that go into one binary."""

    name: str
    archs: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}:{'/'.join(self.archs)}" if self.archs else self.name


def parse_target(text: str) -> Target:
    """Reads `nvptx`, `spir64_gen:pvc/dg2`, `amdgcn:gfx90a:xnack+`, a triple or a DPC++ alias."""
    backend, listed = _split(text.strip().lower())
    if listed is None:
        return Target(backend.name, backend.default_archs)
    archs = tuple(dict.fromkeys(arch.strip() for arch in listed.split("/")))
    for arch in archs:
        if not backend.accepts(arch) or (backend is intel.GPU and intel_archs.mistyped(arch)):
            guess = _by_arch(arch)
            form = guess if guess and guess.name == backend.name else parse_target(backend.name)
            raise UsageError(f"{backend.name} has no arch '{arch}'; write it like '{form}'")
    return Target(backend.name, archs)


def resolve_codegen(target: Target, codegen: str | None) -> tuple[Target, str]:
    """What SYCL really builds, and "aot" or "jit". None takes what the target implies."""
    jit_form = BACKENDS[target.name].jit_form
    implied = "jit" if jit_form == target.name else "aot"
    if codegen in (None, implied):
        return target, implied
    if codegen == "aot":
        raise Unsupported(f"{target.name} names no device to compile for ahead of time")
    if codegen != "jit":
        raise UsageError(f"unknown codegen '{codegen}'; use aot or jit")
    if jit_form is None:
        raise Unsupported(f"SYCL for {target.name} is always compiled ahead of time")
    return Target(jit_form), "jit"


def _split(text: str) -> tuple[Backend, str | None]:
    name, colon, archs = text.partition(":")
    if backend := _SPELLINGS.get(name.strip()):
        return backend, archs if colon else None
    for backend in BACKENDS.values():
        if backend.arch_alias and text.startswith(backend.arch_alias):
            arch = text.removeprefix(backend.arch_alias)
            # A version has to be spelt without dots in an alias: intel_gpu_12_60_7.
            return backend, arch.replace("_", ".") if arch[:1].isdigit() else arch
    guess = _nearest(text)
    hint = f"did you mean '{guess}'? The targets are" if guess else "the targets are"
    raise UsageError(f"unknown target '{text}'; {hint} {', '.join(BACKENDS)}")


def _by_arch(text: str) -> Target | None:
    """The target of an arch that stands somewhere in `text`, in any of its usual spellings."""
    if nvidias := re.search(r"(?:sm|compute|^)[_-]?(\d{2,3}[af]?)$", text):
        return Target("nvptx", (f"sm_{nvidias[1]}",))
    if (amds := re.search("gfx.*", text.replace("_", "-"))) and amd.AMDGCN.accepts(amds[0]):
        return Target("amdgcn", (amds[0],))
    name = re.sub(r"^intel[_-]?(gpu)?[_-]?", "", text)
    name = intel_archs.mistyped(name) or name
    return Target("spir64_gen", (name,)) if intel_archs.release_of(name) else None


def _nearest(text: str) -> str | None:
    from difflib import get_close_matches

    if len(words := text.split()) > 1:
        return ",".join(words)
    name, colon, archs = text.partition(":")
    if guess := _by_arch(text if name.startswith("gfx") else name):
        return str(guess)
    vendors = {"cuda": "nvptx", "nvidia": "nvptx", "amd": "amdgcn", "hip": "amdgcn"}
    vendors |= {"intel": "spir64_gen", "cpu": "spir64_x86_64"}
    known = {spelling: backend.name for spelling, backend in _SPELLINGS.items()} | vendors
    matches = get_close_matches(name, known, n=1)
    return known[matches[0]] + colon + archs if matches else None

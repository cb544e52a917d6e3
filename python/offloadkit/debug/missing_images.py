"""Whether binaries hold the images that they were built for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from offloadkit.debug import reader
from offloadkit.debug.images import Image, images_in
from offloadkit.toolchains import intel_archs
from offloadkit.toolchains.targets import BACKENDS, Target


@dataclass(frozen=True)
class Request:
    """What a binary was built for. `codegen` is "aot", "jit", or None for the targets' own."""

    binary: Path
    targets: tuple[Target, ...]
    codegen: str | None = None


@dataclass(frozen=True)
class MissingImage:
    """`found` has the kinds of image that the binary holds instead."""

    request: Request
    target: str
    arch: str | None
    codegen: str
    found: tuple[str, ...]

    @property
    def message(self) -> str:
        """Free of paths, so that it can go into a signature."""
        wanted = ":".join(filter(None, [self.target, self.arch]))
        return (
            f"the binary has kernels but no {self.codegen.upper()} image for {wanted}; "
            f"it holds {', '.join(self.found) or 'no image at all'}"
        )


def find_missing(requests: Sequence[Request]) -> list[MissingImage]:
    """The requested archs that binaries with kernels have no image for.

    What cannot be read, or has an arch that cannot be told, is never missing. One process reads the
    archs of all the binaries; kernels are read only of those that seem to lack one.
    """
    answers = reader.read(["archs"], [request.binary for request in requests])
    suspects = [
        request
        for request, answer in zip(requests, answers, strict=True)
        if "images" in answer and any(_unserved(request, images_in(answer)))
    ]
    answers = reader.read(["kernels"], [request.binary for request in suspects])
    missing: list[MissingImage] = []
    for request, answer in zip(suspects, answers, strict=True):
        images = images_in(answer)
        if answer.get("names_kernels") or any(image.kernels for image in images):
            missing += _unserved(request, images)
    return missing


def _unserved(request: Request, images: Sequence[Image]) -> Iterator[MissingImage]:
    found = tuple(sorted({image.kind for image in images}))
    for target in request.targets:
        name, archs, codegen = target.name, target.archs, "aot"
        jit_form = BACKENDS[name].jit_form
        if jit_form == name or (jit_form and request.codegen == "jit"):
            name, archs, codegen = jit_form, (), "jit"
        elif request.codegen == "jit":
            codegen = "jit"
        for arch in archs or (None,):
            if not any(_may_serve(image, name, arch, codegen) for image in images):
                yield MissingImage(request, name, arch, codegen, found)


def _may_serve(image: Image, target: str, arch: str | None, codegen: str) -> bool:
    # An object's bitcode can still become either.
    unlinked = image.format == "bitcode" and image.codegen == "aot"
    if image.target not in (None, target) or not (unlinked or image.codegen in (None, codegen)):
        return False
    if arch is None or image.arch is None:
        return True
    if target == "spir64_gen":
        releases = {intel_archs.release_of(arch), intel_archs.release_of(image.arch)}
        return len(releases) == 1 or None in releases
    if target == "amdgcn":
        # A feature that one side leaves out may be on or off.
        (wanted, *features), (built, *built_with) = arch.split(":"), image.arch.split(":")
        settings = {*features, *built_with}
        return wanted == built and len({setting[:-1] for setting in settings}) == len(settings)
    # Not every toolkit records the a or f after an SM's number.
    return target != "nvptx" or arch.rstrip("af") == image.arch.rstrip("af")

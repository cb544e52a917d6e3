"""How the device images of two binaries differ, such as the old driver's and the new one's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from offloadkit.debug.images import RESOURCES, Image, Kernel


@dataclass(frozen=True)
class Difference:
    """One property in which two binaries' images of one kind differ.

    `aspect` is "images" (their number), "kernel" (how often it is there), a resource, "size",
    "not_checked", or "bytes" where nothing else differs.
    """

    kind: str
    kernel: str | None
    aspect: str
    first: int | str | None
    second: int | str | None


def compare(first: Sequence[Image], second: Sequence[Image]) -> tuple[Difference, ...]:
    """Compares images kind by kind, however the kernels are split among them and in any order."""
    kinds: dict[str, tuple[list[Image], list[Image]]] = defaultdict(lambda: ([], []))
    for side, images in enumerate((first, second)):
        for image in images:
            kinds[image.kind][side].append(image)
    return tuple(found for kind, sides in kinds.items() for found in _compare_kind(kind, *sides))


def _compare_kind(kind: str, first: list[Image], second: list[Image]) -> list[Difference]:
    def differ(kernel: str | None, aspect: str, *sides: int | str | None) -> list[Difference]:
        return [Difference(kind, kernel, aspect, *sides)] if sides[0] != sides[1] else []

    sides = (first, second)
    digests = [sorted(image.digest for image in images) for images in sides]
    if digests[0] == digests[1]:
        return []
    found = differ(None, "images", *map(len, sides))
    if not first or not second:
        return found
    reasons = [next((i.not_checked for i in images if i.not_checked), None) for images in sides]
    if any(reasons):
        return [*found, Difference(kind, None, "not_checked", *reasons)]
    found += differ(None, "size", *(sum(image.size for image in images) for images in sides))
    kernels: dict[str, tuple[list[Kernel], list[Kernel]]] = defaultdict(lambda: ([], []))
    for side, images in enumerate(sides):
        for kernel in (kernel for image in images for kernel in image.kernels):
            kernels[kernel.demangled][side].append(kernel)
    for name, copies in kernels.items():
        found += differ(name, "kernel", *map(len, copies))
        for pair in zip(*copies, strict=False):
            for resource in RESOURCES:
                found += differ(name, resource, *(getattr(kernel, resource) for kernel in pair))
    return found or differ(None, "bytes", *(",".join(side) for side in digests))

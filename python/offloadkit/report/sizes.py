"""The figures of an entry's images that reports show."""

from collections.abc import Iterator
from dataclasses import dataclass

from offloadkit.debug.images import RESOURCES, Kernel
from offloadkit.report.entry import Entry, PackedImage


@dataclass(frozen=True)
class ImageSet:
    """A binary's images of one kind. How kernels are split among them is the driver's affair."""

    binary: str
    kind: str
    size: int
    images: int
    kernels: tuple[Kernel, ...]
    not_checked: str | None


def image_sets(entry: Entry) -> Iterator[ImageSet]:
    sets: dict[tuple[str, str], list[PackedImage]] = {}
    for image in entry.images or ():
        sets.setdefault((image.binary, image.kind), []).append(image)
    for (binary, kind), images in sets.items():
        kernels = tuple(kernel for image in images for kernel in image.kernels)
        unread = next((image.not_checked for image in images if image.not_checked), None)
        yield ImageSet(binary, kind, sum(i.size for i in images), len(images), kernels, unread)


def total_size(entry: Entry) -> int:
    return sum(image.size for image in entry.images or ())


def peaks(entry: Entry) -> dict[str, int]:
    """The most that any kernel takes of each resource that the images state."""
    kernels = [kernel for image in entry.images or () for kernel in image.kernels]
    stated = {name: {getattr(kernel, name) for kernel in kernels} - {None} for name in RESOURCES}
    return {name: max(values) for name, values in stated.items() if values}

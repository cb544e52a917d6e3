"""The device images in a binary: what they are, and their bytes."""

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from offloadkit.debug import reader
from offloadkit.errors import UsageError
from offloadkit.toolchains import intel_archs

RESOURCES = (
    *("registers", "scalar_registers", "spilled_registers", "spilled_bytes"),
    *("stack", "shared_memory"),
)
_SUFFIXES = {"bitcode": "bc", "spirv": "spv", "unknown": "bin"}


class UnreadableBinary(UsageError):
    """The file is absent, damaged or no binary. The message names the file and the cause."""


class _Subscriptable:
    """Lets code that was written for the JSON form, as in `image["arch"]`, read these too."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


@dataclass(frozen=True)
class Kernel(_Subscriptable):
    """`name` is the symbol. A resource is None where the image does not state it."""

    name: str
    demangled: str
    registers: int | None = None
    scalar_registers: int | None = None
    spilled_registers: int | None = None
    spilled_bytes: int | None = None
    stack: int | None = None
    shared_memory: int | None = None


@dataclass(frozen=True)
class Image(_Subscriptable):
    """What cannot be told is None. `size` and `digest` are those of the decompressed bytes.

    `member` is the object in a static library. `not_checked` says why an image that is too new
    could not be read; its kernels are then unknown.
    """

    target: str | None
    arch: str | None
    codegen: str | None
    size: int
    kernels: tuple[Kernel, ...]
    format: str
    digest: str
    member: str | None = None
    not_checked: str | None = None

    @property
    def kind(self) -> str:
        """As in "nvptx:sm_90 aot cubin"."""
        target = ":".join(filter(None, [self.target, self.arch]))
        return " ".join(filter(None, [target, self.codegen, self.format]))


def inspect(binary: str | os.PathLike[str]) -> tuple[Image, ...]:
    """The images in an object, archive, library or program. Raises UnreadableBinary."""
    return _read_one(["kernels"], Path(binary))


def extract(binary: str | os.PathLike[str], folder: str | os.PathLike[str]) -> tuple[Path, ...]:
    """Writes each image that `inspect` lists, decompressed, and returns the files in that order.

    Of a damaged binary nothing is written.
    """
    binary, folder = Path(binary), Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as numbered:
        images = _read_one(["extract", numbered], binary)
        return tuple(
            Path(numbered, str(index)).replace(folder / f"{binary.name}.{index}.{_suffix(image)}")
            for index, image in enumerate(images)
        )


def _read_one(command: Sequence[str], binary: Path) -> tuple[Image, ...]:
    [answer] = reader.read(command, [binary])
    if "error" in answer:
        raise UnreadableBinary(f"{binary}: {answer['error']}")
    return images_in(answer)


def images_in(answer: dict[str, Any]) -> tuple[Image, ...]:
    """The images in one of the reader's answers; none if that is an error."""
    images = []
    for fields in answer.get("images", []):
        arch = fields["arch"]
        if arch and fields["target"] == "spir64_gen":
            arch = intel_archs.name_of(arch)
        kernels = tuple(Kernel(**kernel) for kernel in fields["kernels"])
        images.append(Image(**fields | {"arch": arch, "kernels": kernels}))
    return tuple(images)


def _suffix(image: Image) -> str:
    parts = filter(None, [image.target, image.arch, _SUFFIXES.get(image.format, image.format)])
    # The target and the arch are the file's own words, and could hold a slash.
    return ".".join(re.sub(r"[^\w+.-]", "_", part[:60], flags=re.ASCII) for part in parts)

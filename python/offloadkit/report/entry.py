"""What a report is made of: one entry for each build or test in each cell."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from offloadkit.build.separation import Axes
from offloadkit.debug import Failure
from offloadkit.debug.images import Image

Kind: TypeAlias = Literal["build", "test"]
Status: TypeAlias = Literal[
    "failed", "xpassed", "missing", "xfailed", "passed", "built", "unsupported"
]
Key: TypeAlias = tuple[Kind, str, str]


class Look(NamedTuple):
    """`sign` tells a status from the others without its colour."""

    sign: str
    colour: str
    meaning: str


# In the order in which reports list them.
LOOKS: dict[str, Look] = {
    "failed": Look("✕", "red", "failed"),
    "xpassed": Look("!", "red", "passed unexpectedly"),
    "missing": Look("?", "red", "no result arrived"),
    "xfailed": Look("≈", "yellow", "failed as expected"),
    "passed": Look("✓", "green", "passed"),
    "built": Look("○", "green", "built, but not run"),
    "unsupported": Look("—", "dim", "cannot exist or run there"),
}
BAD_STATUSES = ("failed", "xpassed", "missing")


@dataclass(frozen=True)
class PackedImage(Image):
    """An image, and the program or library that holds it."""

    binary: str = ""


@dataclass(frozen=True, slots=True)
class Entry:
    """`name` is the test's, or the project's for a build.

    `command` is the one that failed, and is among `commands`; each can be pasted into a shell.
    `images` is None if the result does not say. `stored` is the JSON that all this was read from.
    """

    kind: Kind
    name: str
    cell: str
    axes: Axes
    status: Status
    reason: str | None = None
    failure: Failure | None = None
    warnings: Sequence[Failure] = ()
    command: str | None = None
    commands: Sequence[str] = ()
    log: str | None = None
    seconds: float | None = None
    compiler: str | None = None
    images: Sequence[PackedImage] | None = None
    source: str = ""
    stored: Mapping[str, object] = field(default_factory=dict, repr=False)

    @property
    def key(self) -> Key:
        return self.kind, self.name, self.cell

    @property
    def title(self) -> str:
        return self.cell if self.kind == "build" else f"{self.name} [{self.cell}]"

    @property
    def outcome(self) -> str:
        """The status, with the signature if there is one."""
        return f"{self.status} ({self.failure.signature})" if self.failure else self.status


@dataclass(frozen=True)
class Gap:
    """A file or folder that should have held results. `cause` follows its name in a sentence."""

    source: str
    cause: str


@dataclass(frozen=True)
class Report:
    """`entries` are in the order of the matrix. `notes` tell of results that disagreed."""

    entries: Sequence[Entry]
    gaps: Sequence[Gap] = ()
    notes: Sequence[str] = ()

    @property
    def is_idle(self) -> bool:
        """Whether nothing at all was built or run, which is no success."""
        return all(entry.status == "unsupported" for entry in self.entries)

    @property
    def as_expected(self) -> bool:
        bad = any(entry.status in BAD_STATUSES for entry in self.entries)
        return not (bad or self.gaps or self.is_idle)


def tally(entries: Iterable[Entry]) -> dict[str, int]:
    """How many there are of each status that occurs, the worst first."""
    counts = Counter[str](entry.status for entry in entries)
    return {status: counts[status] for status in LOOKS if status in counts}

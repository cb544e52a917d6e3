"""How a report differs from an earlier one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from offloadkit.debug import Failure
from offloadkit.debug.image_comparison import compare
from offloadkit.debug.images import RESOURCES
from offloadkit.report.entry import Entry, Key, PackedImage, Report
from offloadkit.report.style import size

Turn: TypeAlias = Literal["newly failing", "failing differently", "fixed", "no longer run"]
TURNS: tuple[Turn, ...] = ("newly failing", "failing differently", "fixed", "no longer run")
# An image holds paths and time stamps, so its size wavers.
_LEAST_GROWTH = 1.01


@dataclass(frozen=True)
class Change:
    """`entry` is the earlier one if there is none now. `before` is the earlier status."""

    turn: Turn
    entry: Entry
    before: str
    failure: Failure | None
    """The one that it has now, or else the one that it had."""

    @property
    def what(self) -> str:
        if self.failure and self.turn != "no longer run":
            return self.failure.describe()[0]
        return f"before: {self.before}"


@dataclass(frozen=True)
class Growth:
    """A resource of a kernel that grew, or, without a `kernel`, the size of a binary's images."""

    entry: Entry
    binary: str
    image: str
    kernel: str | None
    resource: str
    before: int
    after: int

    @property
    def subject(self) -> str:
        return self.kernel or f"{self.binary} ({self.image})"

    @property
    def amounts(self) -> str:
        if self.kernel:
            return f"{self.resource.replace('_', ' ')} {self.before:,} → {self.after:,}"
        return f"size {size(self.before)} → {size(self.after)}"


@dataclass(frozen=True)
class Changes:
    """`verdicts` are in the order of TURNS. `growths` have kernels first, the steepest first."""

    verdicts: Sequence[Change]
    growths: Sequence[Growth]

    def of(self, turn: Turn) -> list[Change]:
        return [change for change in self.verdicts if change.turn == turn]

    def to_json(self) -> dict[str, object]:
        def place(entry: Entry) -> dict[str, object]:
            return {"kind": entry.kind, "name": entry.name, "cell": entry.cell}

        return {
            "verdicts": [
                place(c.entry) | {"change": c.turn, "before": c.before} for c in self.verdicts
            ],
            "growths": [
                place(g.entry) | {name: value for name, value in vars(g).items() if name != "entry"}
                for g in self.growths
            ],
        }


def changes_since(baseline: Report, report: Report, *, partial: bool = False) -> Changes:
    """With `partial`, the report is one shard, so only its own cells are compared."""
    earlier = _by_key(baseline, report)
    verdicts, growths = [], list[Growth]()
    for entry in report.entries:
        old = earlier.pop(entry.key, None)
        if turn := _turn(old, entry):
            failure = entry.failure or (old.failure if old else None)
            verdicts.append(Change(turn, entry, old.status if old else "absent", failure))
        if old and old.images and entry.images:
            growths += _growths(_by_binary(old.images), _by_binary(entry.images), entry)
    cells = {entry.cell for entry in report.entries}
    verdicts += [
        Change("no longer run", old, old.status, old.failure)
        for old in earlier.values()
        if old.status not in ("missing", "unsupported") and (old.cell in cells or not partial)
    ]
    verdicts.sort(key=lambda change: TURNS.index(change.turn))
    growths.sort(key=lambda growth: (not growth.kernel, growth.before / growth.after))
    return Changes(verdicts, growths)


def _by_key(baseline: Report, report: Report) -> dict[Key, Entry]:
    """A project's name changes with its artifacts, so one project on each side is the same one."""
    old, new = ({e.name for e in r.entries if e.kind == "build"} for r in (baseline, report))
    name = new.pop() if len(old) == len(new) == 1 else None
    entries = (
        replace(entry, name=name) if name is not None and entry.kind == "build" else entry
        for entry in baseline.entries
    )
    return {entry.key: entry for entry in entries}


def _turn(old: Entry | None, new: Entry) -> Turn | None:
    if new.status == "failed":
        if not old or old.status != "failed":
            return "newly failing"
        return "failing differently" if old.outcome != new.outcome else None
    if not old or old.status in ("missing", "unsupported"):
        return None
    if new.status == "unsupported":
        return "no longer run"
    if old.status in ("failed", "xfailed") and new.status in ("passed", "xpassed"):
        return "fixed"
    if new.status == "built" and old.status != "built":
        # Only a fault in a stage of compiling is known to be gone.
        in_compiler = old.failure and old.failure.stage and old.failure.kind != "runtime"
        return "fixed" if in_compiler else "no longer run"
    return None


def _by_binary(images: Sequence[PackedImage]) -> dict[str, list[PackedImage]]:
    binaries: dict[str, list[PackedImage]] = {}
    for image in images:
        binaries.setdefault(image.binary, []).append(image)
    return binaries


def _growths(
    old: Mapping[str, Sequence[PackedImage]], new: Mapping[str, Sequence[PackedImage]], entry: Entry
) -> Iterator[Growth]:
    for binary, images in new.items():
        for found in compare(old.get(binary, ()), images):
            before, after = found.first, found.second
            if not (isinstance(before, int) and isinstance(after, int) and after > before >= 0):
                continue
            if found.aspect in RESOURCES or (
                found.aspect == "size" and after >= before * _LEAST_GROWTH
            ):
                yield Growth(entry, binary, found.kind, found.kernel, found.aspect, before, after)

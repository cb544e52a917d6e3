"""Verdicts on steps, and the binary search over them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from offloadkit.debug import Failure
from offloadkit.errors import UsageError

Verdict: TypeAlias = Literal["good", "bad", "skip"]
Stages: TypeAlias = Sequence[tuple[str, tuple[str, ...]]]


@dataclass(frozen=True)
class Outcome:
    """What one step did. An `obstacle` kept it from being tried at all.

    `expected` has the failures that an xfail covers. They count only if they are the one sought.
    `stages` has each program's title and arguments, if they were asked for.
    """

    failures: Sequence[Failure] = ()
    expected: Sequence[Failure] = ()
    obstacle: str = ""
    output: str = field(default="", repr=False)
    stages: Stages = ()

    def summary(self) -> str:
        return self.obstacle or next((f.describe()[0] for f in self.failures), "passes")


class Inconclusive(Exception):
    """The steps give no answer. The message says what they did."""


@dataclass(frozen=True)
class Judge:
    """Tells steps apart by one failure, and prints each verdict."""

    failure: Failure

    @staticmethod
    def of_bad_end(name: str, outcome: Outcome, signature: str | None) -> Judge:
        found = {f.signature: f for f in (*outcome.failures, *outcome.expected)}
        if signature:
            found = {key: found[key] for key in found if key.startswith(signature.strip().lower())}
        elif outcome.failures:
            found = {failure.signature: failure for failure in outcome.failures}
        if len(found) > 1:
            choices = "".join(f"\n  {key}  {found[key].describe()[0]}" for key in found)
            raise UsageError(f"{name} fails in several ways; choose with --signature:{choices}")
        if not found:
            wanted = f" with the signature {signature}" if signature else ""
            raise UsageError(f"the bad end, {name}, does not fail{wanted}: {outcome.summary()}")
        judge = Judge(*found.values())
        judge(name, outcome)
        return judge

    def __call__(self, name: str, outcome: Outcome) -> Verdict:
        verdict: Verdict = "skip" if outcome.failures or outcome.obstacle else "good"
        signatures = (failure.signature for failure in (*outcome.failures, *outcome.expected))
        if self.failure.signature in signatures:
            verdict = "bad"
        reason = f": {outcome.summary()}" if verdict == "skip" else ""
        print(f"{verdict:<6}{name}{reason}", flush=True)
        return verdict

    def check_good_end(self, name: str, outcome: Outcome) -> None:
        if (verdict := self(name, outcome)) != "good":
            how = "in the same way" if verdict == "bad" else "for another reason"
            raise UsageError(f"the good end, {name}, fails {how}; start from one that passes")

    def confirm(self, name: str, outcome: Outcome, wanted: Verdict) -> None:
        if self(f"{name}, once more", outcome) != wanted:
            raise Inconclusive(f"{name} was {wanted}, and then was not: the failure is flaky")


@dataclass(frozen=True)
class Finding:
    """The failure starts with `first_bad`, or else with one of the steps that were `skipped`."""

    failure: Failure
    first_bad: str
    last_good: str
    skipped: Sequence[str] = ()
    differences: Sequence[str] = ()


def search(good: int, bad: int, verdict_of: Callable[[int], Verdict]) -> tuple[int, int]:
    """Narrows the two ends until all that is between them had to be skipped."""
    skipped: set[int] = set()
    while True:
        middle = (good + bad) // 2
        around = (at for away in range(bad - good) for at in (middle - away, middle + away))
        step = next((at for at in around if good < at < bad and at not in skipped), None)
        if step is None:
            return good, bad
        match verdict_of(step):
            case "good":
                good = step
            case "bad":
                bad = step
            case "skip":
                skipped.add(step)

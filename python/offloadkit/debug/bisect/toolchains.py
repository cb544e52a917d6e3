"""Bisects a list of toolchains."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from offloadkit.debug.bisect.differences import differences
from offloadkit.debug.bisect.search import Finding, Judge, search
from offloadkit.debug.bisect.subject import Subject


def bisect_toolchains(
    subject: Subject, names: Sequence[str], signature: str | None, provide: Callable[[str], None]
) -> Finding:
    """The first of `names` is good and the last is bad. `provide` is called before each is used."""

    def using(position: int) -> Subject:
        provide(names[position])
        return replace(subject, toolchain=names[position])

    judge = Judge.of_bad_end(names[-1], using(-1).attempt(), signature)
    judge.check_good_end(names[0], using(0).attempt())
    good, bad = search(0, len(names) - 1, lambda at: judge(names[at], using(at).attempt()))
    judge.confirm(names[bad], after := using(bad).attempt_thoroughly(), "bad")
    judge.confirm(names[good], before := using(good).attempt_thoroughly(), "good")
    changes = differences(before.stages, after.stages)
    return Finding(judge.failure, names[bad], names[good], names[good + 1 : bad], changes)

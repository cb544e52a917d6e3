"""One test in one cell, decided and expanded: plain data that any process can run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from offloadkit.config.project import ExpectedFailure
from offloadkit.debug import Failure
from offloadkit.testing.devices import Device
from offloadkit.testing.options import Phase

Status: TypeAlias = Literal["passed", "built", "failed", "xfailed", "xpassed", "unsupported"]
BAD_STATUSES = ("failed", "xpassed")


@dataclass(frozen=True)
class Line:
    """A RUN line after substitution. `devices` are those that it uses."""

    number: int
    text: str
    is_run_line: bool
    devices: Sequence[Device] = ()


@dataclass(frozen=True)
class Verdict:
    """`reason` explains any status but passed and failed. `command` is the one that failed."""

    status: Status
    reason: str | None = None
    failure: Failure | None = None
    command: str = ""
    log: str = ""
    seconds: float = 0.0
    attempts: int = 1


@dataclass(frozen=True)
class Job:
    """`verdict` is there from the start if nothing needs to run.

    `no_device` says why the run lines are left out, if they are. Every one of `xfails` demands a
    failure, while `tolerated`, the project's own, only excuse one.
    """

    name: str
    source: Path
    cell: str
    axes: Mapping[str, str | None]
    folder: Path
    phase: Phase
    verdict: Verdict | None = None
    lines: Sequence[Line] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    no_device: str | None = None
    xfails: Sequence[ExpectedFailure] = ()
    tolerated: Sequence[ExpectedFailure] = ()
    retries: int = 0
    timeout: float = 0.0
    pipefail: bool = True


@dataclass(frozen=True)
class Result:
    job: Job
    verdict: Verdict

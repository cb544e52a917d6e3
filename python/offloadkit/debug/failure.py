"""Failures of our own commands and of saved logs. One fault has one signature in both."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from offloadkit import _core

# With its label, 80 columns. What the tools said is never wrapped, so that it can be searched for.
_ADVICE_WIDTH = 68
# A template's error can spell out whole types.
_LONGEST_HEADLINE = 200


@dataclass(frozen=True, slots=True)
class Failure:
    """What broke. A field is None where the tools did not say."""

    kind: str
    message: str
    signature: str
    tool: str | None = None
    stage: str | None = None
    pass_name: str | None = None
    symbol: str | None = None
    """The kernel or function as the source spells it."""
    raw_symbol: str | None = None
    """The same as the tool printed it, which is often mangled."""
    location: str | None = None
    lines: tuple[str, ...] = ()
    """The few lines of output that show it."""
    next_step: str = ""
    count: int = 1
    findings: tuple[str, ...] = ()
    """What lint says of the IR that led to it."""

    @staticmethod
    def named(
        kind: str,
        message: str,
        identity: str | None = None,
        *,
        tool: str | None = None,
        lines: Sequence[str] = (),
        location: str | None = None,
    ) -> Failure:
        """A failure that no tool reported.

        Its signature is made of `kind` and `identity`, or else of all but the location.
        """
        import hashlib

        parts = [identity] if identity else filter(None, [tool, message, *lines])
        signature = hashlib.blake2b(os.fsencode("\n".join([kind, *parts])), digest_size=6)
        return Failure(
            kind, message, signature.hexdigest(), tool, location=location, lines=tuple(lines)
        )

    def to_json(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            "tool": self.tool,
            "stage": self.stage,
            "pass": self.pass_name,
            "symbol": self.symbol,
            "message": self.message,
            "signature": self.signature,
            "location": self.location,
            "lines": list(self.lines),
            "findings": list(self.findings),
            "next_step": self.next_step,
        }

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> Failure:
        known = {name: fields[name] for name in Failure.__slots__ if name in fields}
        known |= {name: tuple(fields.get(name, ())) for name in ("lines", "findings")}
        return Failure(**known | {"pass_name": fields["pass"]})

    def describe(self) -> list[str]:
        """A headline and a few indented lines, as plain text."""
        where = f" in {self.tool}" if self.tool else ""
        cut = len(self.message) > _LONGEST_HEADLINE
        findings = [finding for finding in self.findings if finding != self.message]
        advice = textwrap.wrap(self.next_step, _ADVICE_WIDTH, break_on_hyphens=False)
        details = [
            ("stage", self.stage),
            ("pass", self.pass_name),
            ("symbol", self.symbol),
            ("at", self.location),
            *(("" if position else "output", line) for position, line in enumerate(self.lines)),
            *(("" if position else "lint", line) for position, line in enumerate(findings)),
            ("signature", self.signature),
            *(("" if position else "next", line) for position, line in enumerate(advice)),
        ]
        return [
            f"{self.kind}{where}: {self.message[:_LONGEST_HEADLINE]}{'...' * cut}",
            *(f"  {label:<10}{value}" for label, value in details if value),
        ]


@dataclass(frozen=True)
class Triage:
    """The distinct failures of some logs, in the order in which they first appear."""

    failures: tuple[Failure, ...]
    warnings: tuple[Failure, ...]
    """Warnings that a kernel cannot run."""
    omitted: int
    """How many more failures there were after the list had reached its size."""


def diagnose(record: _core.Record) -> Failure:
    """Names the failure of a command or stage that failed."""
    if record.ok:
        raise ValueError("there is nothing to diagnose: the command succeeded")
    stage = record.culprit or record
    return diagnose_outcome(
        kind=stage.kind,
        tool=stage.tool,
        cwd=stage.cwd,
        output=_output(stage),
        exit_code=stage.exit_code,
        signal=stage.signal,
        timed_out=stage.timed_out,
        out_of_memory=stage.out_of_memory,
        inputs=stage.inputs,
    )


def diagnose_outcome(
    *,
    kind: str,
    tool: str,
    output: str | bytes,
    exit_code: int,
    signal: int,
    cwd: str | os.PathLike[str] = ".",
    timed_out: bool = False,
    out_of_memory: bool = False,
    inputs: Iterable[os.PathLike[str]] = (),
) -> Failure:
    """Names the failure of a program that has no record. Its `kind` may be "command"."""
    return _convert(
        _core.diagnose(
            kind=kind,
            tool=tool,
            cwd=os.fsencode(cwd),
            output=os.fsencode(output),
            exit_code=exit_code,
            signal=signal,
            timed_out=timed_out,
            out_of_memory=out_of_memory,
            inputs=[*map(os.fsencode, inputs)],
        )
    )


def kernel_warnings(record: _core.Record) -> tuple[Failure, ...]:
    """The warnings of a successful command which mean that a kernel cannot run.

    Each is an `undefined-symbol` or a `missing-image`.
    """
    return triage([[_output(record)]]).warnings


def triage(logs: Iterable[Iterable[bytes]]) -> Triage:
    """Reads logs, each given as chunks that may end anywhere."""
    reader = _core.LogReader()
    for log in logs:
        for chunk in log:
            reader.feed(chunk)
        reader.finish()
    return Triage(
        failures=tuple(map(_convert, reader.failures())),
        warnings=tuple(map(_convert, reader.warnings())),
        omitted=reader.omitted(),
    )


def _output(record: _core.Record) -> bytes:
    return os.fsencode(f"{record.stdout}\n{record.stderr}")


def _convert(found: _core.Failure) -> Failure:
    return Failure(
        kind=found.kind,
        message=found.message,
        signature=found.signature,
        tool=found.tool or None,
        stage=found.stage or None,
        pass_name=found.pass_name or None,
        symbol=found.symbol or None,
        raw_symbol=found.raw_symbol or None,
        location=found.location or None,
        # The lines come without their indentation, so a caret would point at the wrong column.
        lines=tuple(line for line in found.lines if line.strip("^~ |")),
        next_step=found.next_step,
        count=found.count,
    )

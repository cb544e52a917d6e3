"""Reads the JSON of `build`, `test` and `report`, as this and every earlier release wrote it.

Only the fields of the first release are required, and unknown ones are ignored.
"""

import shlex
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec

from offloadkit.build.documents import SCHEMA
from offloadkit.build.separation import Axes
from offloadkit.debug import Failure
from offloadkit.errors import UsageError
from offloadkit.report.entry import Entry, Gap, PackedImage, Status


@dataclass(frozen=True)
class Shard:
    """One stored result. `matrix` is empty if it does not say what it is a part of."""

    entries: Sequence[Entry]
    matrix: Sequence[str] = ()
    left_out: Mapping[str, Axes] = field(default_factory=dict)
    gaps: Sequence[Gap] = ()
    notes: Sequence[str] = ()

    @property
    def taken(self) -> Set[str]:
        """The cells that it answers for."""
        return set(self.matrix).difference(self.left_out)


class _Command(msgspec.Struct):
    argv: list[str]
    cwd: str
    env: dict[str, str]
    output: str | None = None

    @property
    def text(self) -> str:
        variables = (f"{name}={shlex.quote(value)}" for name, value in self.env.items())
        return " ".join(["cd", shlex.quote(self.cwd), "&&", *variables, shlex.join(self.argv)])


class _Verdict(msgspec.Struct, kw_only=True):
    axes: dict[str, str | None]
    status: Status
    reason: str | None = None
    failure: dict[str, Any] | None = None
    log_text: str | None = None
    seconds: Annotated[float, msgspec.Meta(ge=0, le=1e12)] | None = None


class _Cell(_Verdict):
    id: str
    project: str | None = None
    commands: list[_Command] = []
    failed_output: str | None = None
    warnings: list[dict[str, Any]] = []
    compiler: str | None = None
    images: list[PackedImage] | None = None


class _Test(_Verdict):
    name: str
    cell: str
    command: str | None = None


class _Document(msgspec.Struct):
    project: str = ""
    matrix: list[str] = []
    left_out: dict[str, dict[str, str | None]] = {}
    cells: list[_Cell] = []
    tests: list[_Test] = []
    gaps: list[Gap] = []
    notes: list[str] = []


def is_result(document: object) -> bool:
    """Tells a result, sound or not, from other JSON. `plan` has cells too, but no status."""
    if not isinstance(document, dict) or "schema" not in document:
        return False
    match document.get("cells"):
        case [dict(cell), *_] if "status" not in cell and "stages" not in document:
            return False
    return "cells" in document or "tests" in document


def refuse_newer(document: object, source: str) -> None:
    match document:
        case {"schema": int(schema)} if schema > SCHEMA:
            raise UsageError(
                f"{source} has schema {schema}, and this offloadkit reads only up to {SCHEMA}; "
                "upgrade offloadkit"
            )


def read_shard(document: Mapping[str, Any], source: str = "") -> Shard:
    """Raises ValueError, which names the field, if the document is not what its schema says."""
    stored = msgspec.convert(document, _Document)
    entries = [
        _cell_entry(cell, fields, stored.project, source)
        for cell, fields in zip(stored.cells, document.get("cells", ()), strict=True)
    ]
    if entries:
        accounted = {*stored.left_out, *(entry.cell for entry in entries)}
        lost = (cell for cell in stored.matrix if cell not in accounted)
        entries += [Entry("build", stored.project, cell, {}, "missing") for cell in lost]
    entries += [
        Entry("test", t.name, t.cell, command=t.command, **_shared(t, fields, source))
        for t, fields in zip(stored.tests, document.get("tests", ()), strict=True)
    ]
    return Shard(entries, stored.matrix, stored.left_out, stored.gaps, stored.notes)


def _cell_entry(cell: _Cell, fields: Mapping[str, Any], project: str, source: str) -> Entry:
    failed = (c.text for c in cell.commands if c.output and c.output == cell.failed_output)
    return Entry(
        "build",
        project if cell.project is None else cell.project,
        cell.id,
        warnings=[*map(_failure, cell.warnings)],
        command=next(failed, None),
        commands=[command.text for command in cell.commands],
        compiler=cell.compiler,
        images=cell.images,
        **_shared(cell, fields, source),
    )


def _shared(verdict: _Verdict, fields: Mapping[str, Any], source: str) -> dict[str, Any]:
    return {
        "axes": verdict.axes,
        "status": verdict.status,
        "reason": verdict.reason,
        "failure": None if verdict.failure is None else _failure(verdict.failure),
        "log": verdict.log_text,
        "seconds": verdict.seconds,
        "source": source,
        "stored": fields,
    }


def _failure(fields: Mapping[str, Any]) -> Failure:
    return msgspec.convert({**fields, "pass_name": fields.get("pass")}, Failure)

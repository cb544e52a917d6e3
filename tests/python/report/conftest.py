"""Stored results to report on: the frozen samples, and small ones made for a test."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from offloadkit.cli import main

CELLS = [f"nvptx-{mode}-{driver}" for mode in ("debug", "release") for driver in ("old", "new")]


@dataclass(frozen=True)
class Outcome:
    status: int
    text: str
    document: dict | None

    @property
    def statuses(self):
        cells = {cell["id"]: cell["status"] for cell in self.document["cells"]}
        return cells | {(t["name"], t["cell"]): t["status"] for t in self.document["tests"]}

    @property
    def gaps(self):
        return {gap["source"]: gap["cause"] for gap in self.document["gaps"]}


@dataclass(frozen=True)
class Desk:
    """The current folder. A cell's id is TARGET-MODE-DRIVER."""

    capsys: object
    cells = CELLS
    samples = Path(__file__).with_name("schema-1")

    def axes(self, cell):
        return dict(zip(("target", "mode", "driver"), cell.split("-"), strict=True))

    def failure(self, signature="aaaa", **fields):
        return {"kind": "other", "message": f"fault {signature}", "signature": signature} | fields

    def verdict(self, cell, status, fields):
        failure = self.failure() if status in ("failed", "xfailed") else None
        return {"axes": self.axes(cell), "status": status, "failure": failure} | fields

    def cell(self, cell, status="passed", **fields):
        return {"id": cell} | self.verdict(cell, status, fields)

    def test(self, name, cell, status="passed", **fields):
        return {"name": name, "cell": cell} | self.verdict(cell, status, fields)

    def write(self, name, entries, matrix=None, taken=None, **fields):
        """The result of a run that took up `taken`, or else the cells of `entries`."""
        kind = "cells" if "id" in entries[0] else "tests"
        taken = taken or [*dict.fromkeys(entry.get("id") or entry["cell"] for entry in entries)]
        left_out = {cell: self.axes(cell) for cell in matrix or () if cell not in taken}
        document = {"schema": 1, "matrix": matrix or taken, "left_out": left_out, kind: entries}
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(json.dumps(document | fields))
        return name

    def report(self, *arguments):
        """Also asks for the merged JSON, unless standard output is spoken for."""
        words = [*map(str, arguments)]
        own = "-" in words[1:] or "--json" in words
        status = main(["report", *words, *([] if own else ["--json", "-"])])
        out, err = self.capsys.readouterr()
        if own:
            return Outcome(status, out or err, None)
        return Outcome(status, err, json.loads(out) if out else None)


@pytest.fixture
def desk(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Desk(capsys)


@pytest.fixture
def awkward():
    """Text that means something to HTML, XML, Markdown, Jinja, a terminal or an encoder."""
    return (
        "</script><img src=x onerror=alert(1)> <!-- ]]> &amp; {{ 7 * 7 }} a|b ``` `c` **d** "
        "[e](f) @g \x1b]0;title\x07 \udcff é"
    )


@pytest.fixture
def awkward_result(desk, awkward):
    """Has that text in every field that a report shows."""
    failure = desk.failure(awkward, kind=awkward, tool=awkward, lines=[awkward])
    kernels = [{"name": awkward, "demangled": awkward, "registers": 4}]
    image = dict.fromkeys(["binary", "target", "arch", "codegen", "format", "digest"], awkward)
    command = {"argv": [awkward], "cwd": awkward, "env": {}, "output": "o"}
    fields = {
        "axes": {"target": awkward, "mode": awkward, awkward: awkward},
        "status": "failed",
        "reason": awkward,
        "failure": failure,
        "log_text": f"\x1b[1;31m{awkward}\x1b[0m\r\n```\n</details>\n# heading",
    }
    cell = fields | {
        "id": awkward,
        "commands": [command],
        "failed_output": "o",
        "compiler": awkward,
        "warnings": [failure],
        "images": [image | {"size": 9, "kernels": kernels}],
    }
    test = fields | {"name": awkward, "cell": awkward, "command": awkward}
    gaps = [{"source": awkward, "cause": awkward}]
    return desk.write("r.json", [cell], project=awkward, tests=[test], notes=[awkward], gaps=gaps)

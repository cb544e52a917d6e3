"""`offloadkit triage` on what DPC++ 2025.3 printed for tests/cases, under each driver."""

import gzip
import io
import json
import sys
from pathlib import Path

import pytest

from offloadkit.cli import main

LOGS = Path(__file__).parent / "logs"
ISEL = "AMDGPU DAG->DAG Pattern Instruction Selection"

# name: (kind, tool, pass, symbol)
FAULTS = {
    "unselectable": ("fatal-error", "lld", ISEL, None),
    "assert": ("undefined-symbol", "ptxas", None, "__assert_fail"),
    "dotted": ("assembler-error", "ptxas", None, None),
    "memory": ("out-of-memory", "ptxas", None, None),
    "two-devices": ("bad-option", "ocloc", None, None),
    "opt-disable": ("bad-option", "ocloc", None, None),
    "stack": ("resource-limit", "lld", None, "Shuffle"),
    "double": ("unsupported-feature", "ocloc", None, "Damp"),
    "undefined-nvptx": ("undefined-symbol", "ptxas", None, "weight(int)"),
    "undefined-amdgcn": ("undefined-symbol", "lld", None, "weight(int)"),
    "undefined-x86": ("undefined-symbol", "opencl-aot", None, "weight(int)"),
    "asan": ("runtime", None, None, "Fill"),
}


@pytest.fixture
def triage(capsys):
    def run(*logs):
        status = main(["triage", *map(str, logs), "--json", "-"])
        document = json.loads(capsys.readouterr().out)
        assert status == (1 if document["failures"] else 0)
        return document

    return run


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_one_failure_under_either_driver(triage, fault):
    (failure,) = triage(*LOGS.glob(f"{fault}-*.log"))["failures"]
    assert (failure["kind"], failure["tool"], failure["pass"], failure["symbol"]) == FAULTS[fault]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b" "])
def test_all_faults_in_one_stream_are_found_once_each(triage, monkeypatch, line_end):
    logs = sorted(LOGS.iterdir())
    apart = triage(*logs)["failures"]
    stream = b"\n".join(log.read_bytes().replace(b"\n", line_end) for log in logs)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stream)))
    together = triage("-")["failures"]
    assert len(apart) == len(FAULTS)
    assert [each["signature"] for each in together] == [each["signature"] for each in apart]


def test_a_kernel_that_cannot_run_is_a_warning_and_no_failure(triage):
    document = triage(*LOGS.glob("undefined-gen-*.log"))
    assert document["failures"] == []
    assert [(each["symbol"], each["count"]) for each in document["warnings"]] == [
        ("weight(int)", 2)
    ]


def test_the_summary_names_kind_tool_pass_and_repeats(capsys):
    main(["triage", *map(str, LOGS.glob("unselectable-*.log"))])
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "fatal-error in lld: Cannot select: intrinsic %llvm.amdgcn.sdot4 (2 times)"
    assert f"  pass      {ISEL}" in lines
    assert lines[-1] == "1 distinct failure"


def test_bytes_that_are_no_text_do_not_hide_an_error(triage, tmp_path):
    (tmp_path / "log").write_bytes(b"\0\xff\ncaf\xe9.cpp:1:2: error: no x\n")
    (failure,) = triage(tmp_path / "log")["failures"]
    assert failure["location"] == "caf\N{REPLACEMENT CHARACTER}.cpp:1:2"


@pytest.mark.parametrize(
    ("content", "cause"),
    [("error: x".encode("utf-16"), "UTF-16"), (gzip.compress(b"error: x"), "compressed")],
    ids=["utf-16", "gzip"],
)
def test_a_log_that_cannot_be_read_does_not_pass_for_clean(capsys, tmp_path, content, cause):
    (tmp_path / "log").write_bytes(content)
    assert main(["triage", str(tmp_path / "log")]) == 2
    assert cause in capsys.readouterr().err


def test_a_missing_log_is_named(capsys, tmp_path):
    assert main(["triage", str(tmp_path / "gone.log")]) == 2
    assert "gone.log: No such file" in capsys.readouterr().err


def test_json_never_overwrites_a_log(tmp_path):
    log = tmp_path / "log"
    log.write_text("error: x")
    assert main(["triage", str(log), "--json", str(log)]) == 2
    assert log.read_text() == "error: x"

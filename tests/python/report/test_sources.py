"""Results as they arrive: in files, folders and archives, whole or not."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from offloadkit.report import sources


@pytest.fixture
def halves(desk):
    """Two shards that pass, as a download of artifacts lays them out."""
    return [
        Path(desk.write(f"all/{job}/result.json", [*map(desk.cell, cells)], desk.cells))
        for job, cells in {"job é 1": desk.cells[:2], "job 2": desk.cells[2:]}.items()
    ]


def test_files_folders_archives_and_standard_input_give_the_same(desk, halves, monkeypatch):
    expected = desk.report(*halves)
    assert (expected.status, expected.statuses) == (0, dict.fromkeys(desk.cells, "passed"))
    shutil.make_archive("zipped/all", "zip", "all")
    with zipfile.ZipFile("zipped/all.zip", "a") as archive:
        archive.writestr("__MACOSX/job 2/._result.json", b"\0\5\26\7")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(halves[0].read_bytes())))
    for names in (["all"], ["zipped"], ["zipped/all.zip"], ["-", halves[1]], ["all", *halves]):
        assert desk.report(*names) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_result_that_an_editor_or_powershell_saved_reads_the_same(desk, encoding):
    file = Path(desk.write("all/r.JSON", [desk.cell("a-b-c", "xfailed", reason="déjà vu")]))
    expected = desk.report(file)
    text = json.dumps(json.loads(file.read_text()), indent=2, ensure_ascii=False)
    file.write_text(text, encoding, newline="\r\n")
    assert desk.report("all") == expected
    assert expected.document["cells"][0]["reason"] == "déjà vu"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "is empty"),
        (lambda text: text[:-9], "is cut short or damaged"),
        (lambda text: "<html>502</html>", "is cut short or damaged"),
        (lambda text: "[" * 100_000, "is cut short or damaged"),
        (lambda text: '{"schema": 1, "cells": []}', "holds no result"),
        (lambda text: text.replace('"passed"', '"fine"'), "`$.cells[0].status`"),
        (lambda text: text.replace('"failure": null', '"failure": {}'), "missing required field"),
        (lambda text: text.replace('"failure": null', '"seconds": NaN'), "NaN"),
        (lambda text: text.replace('"schema": 1', '"schema": "one"'), "its schema is 'one'"),
    ],
)
def test_a_damaged_shard_is_named_and_its_cells_are_missing(desk, halves, damage, cause):
    halves[1].write_text(damage(halves[1].read_text()))
    outcome = desk.report("all")
    assert outcome.status == 1
    assert cause in outcome.gaps[str(halves[1])]
    assert [*outcome.statuses.values()] == ["passed", "passed", "missing", "missing"]
    assert desk.report("all", "--partial").status == 1


def test_a_source_without_a_result_fails_a_report_that_is_otherwise_whole(desk, halves):
    Path("empty").mkdir()
    Path("other.json").write_text("{}")
    Path("cut.zip").write_bytes(Path(shutil.make_archive("whole", "zip", "all")).read_bytes()[:-30])
    for name in ("absent.json", "empty", "other.json", "cut.zip"):
        outcome = desk.report("all", name)
        assert (outcome.status, [*outcome.gaps]) == (1, [name])
        assert f"missing: {name} " in outcome.text
        assert desk.report(name, "--html", "r.html", "--markdown", "r.md").status == 1


def test_other_json_in_a_folder_is_passed_over(desk, halves):
    Path("all/compile_commands.json").write_text('[{"file": "a.cpp"}]')
    Path("all/triage.json").write_text('{"schema": 1, "failures": []}')
    Path("all/plan.json").write_text('{"schema": 1, "cells": [{"id": "a", "commands": []}]}')
    Path("all/loop").symlink_to(".")
    outcome = desk.report("all")
    assert (outcome.status, len(outcome.statuses)) == (0, 4)


def test_a_folder_contributes_neither_the_baseline_nor_the_last_merged_result(desk, halves):
    desk.write("all/old/r.json", [desk.cell(desk.cells[0], "failed")])
    shutil.copy("all/old/r.json", "all/merged.json")
    outcome = desk.report("all", "--baseline", "all/old", "--json", "all/merged.json")
    assert outcome.status == 0
    assert "fixed: 1" in outcome.text


def test_a_newer_schema_is_refused_by_name_and_newer_fields_are_kept(desk, halves):
    desk.write("next.json", [desk.cell("a-b-c", colour="blue")], flavour="mint")
    assert desk.report("next.json").document["cells"][0]["colour"] == "blue"
    Path("all/next.json").write_text('{"schema": 2, "rows": []}')
    outcome = desk.report("all")
    assert outcome.status == 2
    assert "all/next.json has schema 2" in outcome.text
    assert "upgrade offloadkit" in outcome.text


def test_a_file_past_the_limit_is_refused(desk, halves, monkeypatch):
    monkeypatch.setattr(sources, "MOST_BYTES", 100)
    outcome = desk.report(halves[0])
    assert outcome.status == 2
    assert "is larger than 100 B" in outcome.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.json --html a.json", "a.json is already a result"),
        ("a.json --baseline b.json --junit b.json", "b.json is already a baseline"),
        ("a.json --html - --junit -", "- is already the place for --html"),
        ("a.json --html no/r.html", "there is no folder no"),
        ("a.json --baseline c.json", "the baseline c.json does not exist"),
        ("a.json -C .", "-C and --build-dir find the last build"),
        ("", "nothing was built in build"),
    ],
)
def test_wrong_usage_is_named_and_loses_nothing(desk, arguments, message):
    files = [Path(desk.write(name, [desk.cell("a-b-c")])) for name in ("a.json", "b.json")]
    before = [file.read_text() for file in files]
    outcome = desk.report(*arguments.split())
    assert outcome.status == 2
    assert message in outcome.text
    assert [file.read_text() for file in files] == before

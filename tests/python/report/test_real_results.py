"""Results of real builds and tests carry all that a report needs."""

import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from offloadkit.cli import main
from offloadkit.debug import reader

OLD, NEW = "amdgcn-gfx90a-release-old", "amdgcn-gfx90a-release-new"
MATRIX = ["--targets", "amdgcn", "--drivers", "old,new"]
SOURCE = """#include "launch.hpp"
void mix(float *p) {
  launch<class Mix>([=] {
    float w[TAPS];
    for (int i = 0; i < TAPS; ++i) w[i] = p[i * 7];
    for (int i = 0; i < TAPS; ++i) p[i] = w[i] * w[TAPS - 1 - i];
  });
}
"""


@pytest.fixture
def offloadkit(desk):
    Path("project").mkdir()
    Path("project/mix.cpp").write_text(SOURCE)
    shutil.copy(Path(__file__).parents[2] / "lit/Inputs/launch.hpp", "project")

    def run(command, result, *arguments):
        main([command, "-C", "project", *MATRIX, "--json", result, *arguments])
        desk.capsys.readouterr()
        return json.loads(Path(result).read_text())

    return run


def test_a_report_needs_nothing_but_the_json(desk, offloadkit):
    build = ("mix.cpp", "--shared", "--cells")
    offloadkit("build", "before.json", *build, OLD, "--", "-DTAPS=2")
    [cell] = offloadkit("build", "old.json", *build, OLD, "--", "-DTAPS=16")["cells"]
    assert cell["seconds"] > 0
    assert "DPC++" in cell["compiler"]
    assert desk.report("old.json").statuses == {OLD: "passed", NEW: "missing"}

    offloadkit("build", "new.json", *build, NEW)
    markdown = desk.report("new.json", "--markdown", "-").text
    [command] = (line for line in markdown.splitlines() if line.startswith("cd "))
    assert "'TAPS'" in subprocess.run(command, shell=True, capture_output=True, text=True).stderr

    shutil.rmtree("project")
    outcome = desk.report("old.json", "new.json", "--baseline", "before.json", "--junit", "r.xml")
    assert outcome.statuses == {OLD: "passed", NEW: "failed"}
    assert "undeclared identifier 'TAPS'" in ElementTree.parse("r.xml").find(".//failure").text
    assert f"mix(float*)::Mix [{OLD}]: registers " in outcome.text


def test_the_last_build_is_reported_and_no_binary_is_read_twice(desk, offloadkit, monkeypatch):
    build = ("mix.cpp", "--shared", "--cells", OLD, "--", "-DTAPS=2")
    [cell] = offloadkit("build", "r.json", *build)["cells"]
    assert [image["binary"] for image in cell["images"]] == ["libmix.so"]
    monkeypatch.setattr(reader, "PROGRAM", "/absent")
    [again] = offloadkit("build", "again.json", *build)["cells"]
    assert (again["stages"]["run"], again["images"]) == (0, cell["images"])
    assert again["seconds"] > 0
    outcome = desk.report("-C", "project")
    assert (outcome.status, outcome.statuses) == (0, {OLD: "passed"})
    assert outcome.document["cells"][0]["images"] == cell["images"]


def test_a_shard_of_tests_has_a_bounded_log_and_the_junit_of_its_report(desk, offloadkit):
    Path("project/long.test").write_text("RUN: sh -c 'echo first; seq 9000; echo last; false'")
    stored = offloadkit("test", "r.json", "long.test", "--cells", OLD, "--junit", "r.xml")
    log = stored["tests"][0]["log_text"]
    assert len(log) < 33_000
    assert log.index("| first") < log.index("characters left out]") < log.index("| last")
    assert desk.report("r.json").statuses[("long.test", NEW)] == "missing"
    assert desk.report("r.json", "--partial", "--junit", "-").text == Path("r.xml").read_text()


def test_tests_that_a_glob_narrowed_do_not_answer_for_the_other_cells(desk, offloadkit):
    Path("project/t.test").write_text("RUN: true")
    offloadkit("test", "r.json", "t.test", "--cell", "*-old")
    assert desk.report("r.json").statuses[("t.test", NEW)] == "missing"

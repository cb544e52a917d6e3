"""`offloadkit build` on the real compiler, with sources small enough to build in a second."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

MAIN = {"main.cpp": "int main() {}"}
BROKEN_IN_DEBUG = {"main.cpp": "#ifndef NDEBUG\nint broken = nothing;\n#endif\nint main() {}"}
ONE_CELL = ("--targets", "spir64", "--drivers", "old")
TWO_CELLS = (*ONE_CELL, "--modes", "debug, release")


def test_awkward_sources_make_one_program_that_runs_wherever_it_is_moved(workspace, output_of):
    project = type(workspace)(workspace.folder / "a: pröject $x")
    workspace.write({"outside/part.cpp": "int outside() { return 1000; }"})
    project.write(
        {
            "one/part.cpp": "int one() { return 1; }",
            "two/part.cpp": "int two() { return 20; }",
            "two/part.c": "int from_c(void) { int class = HUNDREDS; return class * 100; }",
            "sum.cpp": """
                int one(), two(), outside();
                extern "C" int from_c();
                int sum() { return one() + two() + from_c() + outside(); }""",
            "main.cpp": """
                extern "C" int printf(const char *, ...);
                int sum();
                int main() { printf("%d", sum()); }""",
        }
    )
    project.configure("""
        parts = project.static_library("parts", ["*/part.c*", "../outside/part.cpp"])
        total = project.shared_library("sum", ["sum.cpp"], links=[parts])
        project.executable("app", ["main.cpp"], links=[total])""")
    flags = ("-std=c++20", "-DHUNDREDS=3", "-Werror", "-lm")
    cell = workspace.build("-C", project.folder, "--", *flags).cell
    assert [Path(file).name for file in cell["outputs"]] == ["libparts.a", "libsum.so", "app"]
    moved = shutil.move(cell["folder"], workspace.folder / "moved")
    assert output_of(moved / "app") == "1321"


def test_a_source_that_is_taken_away_leaves_its_static_library(workspace):
    workspace.write({"a.c": "int stays;", "b.c": "int goes;"})
    workspace.configure('project.static_library("parts", ["*.c"])')
    library = Path(workspace.build().cell["outputs"][0])
    assert b"goes" in library.read_bytes()
    (workspace.folder / "b.c").unlink()
    workspace.build()
    assert b"goes" not in library.read_bytes()


def test_a_failing_cell_is_described_and_stops_no_other(workspace):
    workspace.write(BROKEN_IN_DEBUG)
    build = workspace.build("main.cpp", *TWO_CELLS, status=1)
    failed, passed = build.document["cells"]
    assert (failed["status"], failed["outputs"]) == ("failed", [])
    assert (failed["failure"]["kind"], failed["failure"]["tool"]) == ("source-error", "clang")
    assert (passed["status"], passed["failure"]) == ("passed", None)
    assert "main.cpp:2:14: error: use of undeclared identifier 'nothing'" in build.text
    log = "build/spir64-debug-old/failure.log"
    assert log in build.text
    assert "int broken = nothing;" in (workspace.folder / log).read_text()


def test_neither_an_old_binary_nor_an_old_log_outlives_its_verdict(workspace):
    folder = workspace.folder / "build/spir64-release-old"
    workspace.write(MAIN | {f"{folder}/notes.txt": "mine"})
    for source, status in (("int main() {}", 0), ("broken", 1), ("int main() {}", 0)):
        workspace.write({"main.cpp": source})
        workspace.build("main.cpp", *ONE_CELL, status=status)
        assert (folder / "main").exists() == (status == 0)
        assert (folder / "failure.log").exists() == (status == 1)
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("xfail", "statuses", "status"),
    [
        ('mode="debug", kind="source-error"', ["xfailed", "passed"], 0),
        ('mode="debug", kind="assertion"', ["failed", "passed"], 1),
        ('mode="debug", signature="0123456789ab"', ["failed", "passed"], 1),
        ('kind="source-error"', ["xfailed", "xpassed"], 1),
    ],
)
def test_only_the_failure_that_is_named_is_expected(module_workspace, xfail, statuses, status):
    module_workspace.write(BROKEN_IN_DEBUG)
    module_workspace.configure(f"""
        project.executable("app", ["main.cpp"])
        project.xfail({xfail}, reason="known")""")
    assert list(module_workspace.build(*TWO_CELLS, status=status).statuses.values()) == statuses


def test_an_expected_failure_does_not_hide_another_in_its_cell(workspace):
    workspace.write({"a.cpp": "int a = first;", "b.cpp": '#include "second.hpp"'})
    signature = workspace.build("a.cpp", *ONE_CELL, status=1).cell["failure"]["signature"]
    workspace.configure(f"""
        project.executable("app", ["*.cpp"])
        project.xfail(signature="{signature}", reason="known")""")
    assert "second.hpp" in workspace.build(status=1).cell["failure"]["message"]
    (workspace.folder / "b.cpp").unlink()
    assert workspace.build().cell["status"] == "xfailed"


def test_a_missing_part_fails_the_run_after_the_other_targets_are_built(workspace):
    workspace.write(MAIN)
    env = {"OFFLOADKIT_OCLOC": str(workspace.folder)}
    build = workspace.build("main.cpp", "--targets", "spir64_gen,spir64", status=2, env=env)
    missing, built = build.document["cells"]
    assert (missing["status"], missing["failure"]["kind"]) == ("failed", "missing-tool")
    assert built["status"] == "passed"
    assert "offloadkit toolchain install ocloc" in build.text


def test_unsupported_cells_fail_a_run_only_if_there_are_no_others(workspace):
    workspace.write(MAIN)
    some = workspace.build("main.cpp", "--targets", "amdgcn,spir64", "--codegen", "jit")
    assert list(some.statuses.values()) == ["unsupported", "passed"]
    none = workspace.build("main.cpp", "--targets", "amdgcn", "--codegen", "jit", status=2)
    assert "ahead of time" in none.cell["reason"]


def test_a_second_build_runs_nothing_and_keeps_what_the_first_recorded(workspace):
    workspace.write(MAIN)
    first = workspace.build("main.cpp", *ONE_CELL, "--no-cache")
    database = Path(first.cell["folder"], "compile_commands.json")
    written = database.stat()
    (entry,) = json.loads(database.read_text())
    assert entry["arguments"] == first.cell["commands"][0]["argv"]
    assert Path(entry["directory"], entry["file"]) == workspace.folder / "main.cpp"

    second = workspace.build("main.cpp", *ONE_CELL, "--no-cache")
    assert second.document["stages"]["run"] == 0
    assert database.stat().st_mtime_ns == written.st_mtime_ns
    result = workspace.folder / "build/offloadkit-result.json"
    (saved,) = json.loads(result.read_text())["cells"]
    assert saved == second.cell | {"compiler": None, "images": None}
    (link,) = (r for r in workspace.stages_run(second.cell) if r["kind"] == "host-link")
    assert link["argv"] and link["exit_code"] == 0 and link["seconds"] and link["peak_memory"]


def test_a_warning_is_shown_once_for_all_cells_and_again_by_each_build(workspace):
    workspace.write({"main.cpp": '#warning "[bold]mind this"\nint main() {}'})
    for _ in range(2):
        text = workspace.build("main.cpp", *TWO_CELLS).text
        assert text.count('warning: "[bold]mind this"') == 1


def test_explain_names_the_header_that_changed(workspace):
    workspace.write({"rate.hpp": "int rate = 1;", "rated.cpp": '#include "rate.hpp"'})
    workspace.build("rated.cpp", "--shared", *ONE_CELL)
    workspace.write({"rate.hpp": "int rate = 22;"})
    text = workspace.build("rated.cpp", "--shared", *ONE_CELL, "--explain").text
    assert "host-compile (clang): rate.hpp changed" in text


def test_the_trace_has_each_stage_and_no_overlap_on_a_thread(workspace):
    workspace.write(MAIN)
    build = workspace.build("main.cpp", *TWO_CELLS, "--no-cache", "--trace", "trace.json")
    events = json.loads((workspace.folder / "trace.json").read_text())["traceEvents"]
    assert [e["args"]["name"] for e in events if e["name"] == "process_name"] == list(build.cells)
    slices = sorted((e for e in events if e["ph"] == "X"), key=lambda e: (e["ts"], e["dur"]))
    assert {"command", "device-compile", "host-compile", "host-link"} <= {e["cat"] for e in slices}
    busy_until = {}
    for event in slices:
        assert event["ts"] >= busy_until.get((event["pid"], event["tid"]), 0)
        busy_until[event["pid"], event["tid"]] = event["ts"] + event["dur"]


@pytest.fixture
def endless(workspace):
    """Arguments for a build whose compiler waits for a header that never comes."""
    os.mkfifo(workspace.folder / "never.hpp")
    workspace.write({"main.cpp": '#include "never.hpp"'})
    return ("main.cpp", *ONE_CELL)


def test_a_stage_past_the_time_limit_fails(workspace, endless):
    process = workspace.start("build", *endless, "--time-limit", "0.5s", "--json", "-")
    done = workspace.finish(process, patience=30)
    assert done.returncode == 1
    assert json.loads(done.stdout)["cells"][0]["failure"]["kind"] == "timeout"


def test_an_interrupt_gives_status_130(workspace, endless):
    process = workspace.start("build", *endless)
    with (workspace.folder / "never.hpp").open("w"):  # Returns once the compiler reads it.
        process.send_signal(signal.SIGINT)
        done = workspace.finish(process, patience=30)
    assert (done.returncode, done.stderr) == (130, "offloadkit: interrupted\n")
    assert not list(workspace.folder.glob("build/**/*.o"))

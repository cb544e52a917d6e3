"""`offloadkit test` from the command line to its reports."""

import os
import shlex
import signal
import subprocess
import sys
from xml.etree import ElementTree

import psutil
import pytest

from offloadkit import plan

BUILD_AND_RUN = "// RUN: %{build} -o %t.out\n// RUN: %{run} %t.out\n"


def test_each_cell_has_its_own_verdict_and_none_passes_without_a_device(folder):
    broken = '#ifdef __AMDGCN__\n#error "not for AMD"\n#endif\n'
    folder.write(
        {
            "a.cpp": f"{BUILD_AND_RUN}{broken}{folder.kernel}int main() {{}}",
            "idle.test": "RUN: true\nRUN: %{run} true",
        }
    )
    outcome = folder.test(".", "--junit", "junit.xml", targets="spir64,nvptx,amdgcn", status=1)
    assert outcome.by_cell == {
        ("a.cpp", "spir64-release-old"): "passed",
        ("a.cpp", "nvptx-sm_90-release-old"): "built",
        ("a.cpp", "amdgcn-gfx90a-release-old"): "failed",
        ("idle.test", "spir64-release-old"): "passed",
        ("idle.test", "nvptx-sm_90-release-old"): "unsupported",
        ("idle.test", "amdgcn-gfx90a-release-old"): "unsupported",
    }
    [failed] = (test for test in outcome.tests if test["failure"])
    assert failed["axes"]["arch"] == "gfx90a"
    assert failed["failure"]["kind"] == "source-error"
    assert failed["failure"]["stage"] == "device-compile"

    junit = ElementTree.parse(folder.path / "junit.xml").getroot()
    assert [junit.get(name) for name in ("tests", "failures", "skipped")] == ["6", "1", "3"]
    assert "not for AMD" in junit.find(".//failure").text

    [repeat] = (line for line in outcome.text.splitlines() if line.startswith("  repeat"))
    again = folder.test(*shlex.split(repeat)[3:], targets=None, status=1)
    assert again.by_cell == {("a.cpp", "amdgcn-gfx90a-release-old"): "failed"}


def test_asserts_stay_on_in_release_mode(folder):
    folder.write({"a.cpp": BUILD_AND_RUN + "#include <cassert>\nint main() { assert(1 == 2); }"})
    failure = folder.test(".", "--modes", "release", status=1)["a.cpp"]["failure"]
    assert "1 == 2" in failure["message"]


def test_failures_of_run_lines_are_named(folder):
    report = folder.repository / "tests/python/logs/asan-run.log"
    folder.write(
        {
            "status.test": "RUN: %{run} sh -c 'exit 3'",
            "check.test": "RUN: %{run} echo 41 | FileCheck %s\nCHECK: 42",
            "piped.test": f"RUN: %{{run}} sh -c 'cat {report}; exit 1' | FileCheck %s\nCHECK: fine",
            "hang.test": "RUN: %{run} sleep 600",
            "absent.test": "RUN: no-such-program",
            "not.test": "RUN: not true",
            "quote.test": "RUN: echo 'open",
            "empty.cpp": "int main() {}",
            "binary.test": r"RUN: %{run} sh -c 'printf \"\033[1m<&\001\"; false'",
        }
    )
    outcome = folder.test(".", "--timeout", "3", "--junit", "junit.xml", status=1)
    assert set(outcome.statuses.values()) == {"failed"}
    assert {test["name"]: test["failure"]["kind"] for test in outcome.tests} == {
        **dict.fromkeys(["status.test", "check.test", "piped.test", "binary.test"], "runtime"),
        **dict.fromkeys(["not.test", "quote.test", "empty.cpp"], "other"),
        "hang.test": "timeout",
        "absent.test": "missing-tool",
    }
    assert outcome["check.test"]["failure"]["lines"] == ["CHECK: 42"]
    assert "out-of-bounds-access" in outcome["piped.test"]["failure"]["message"]
    assert "no 'RUN:' line" in outcome["empty.cpp"]["failure"]["message"]
    assert len(ElementTree.parse(folder.path / "junit.xml").findall(".//failure")) == 9


def test_a_failed_compile_is_investigated_as_in_a_build(folder):
    source = f"""{folder.kernel}
        extern "C" __attribute__((sycl_device)) int sdot(int, int, int, bool)
            __asm("llvm.amdgcn.sdot4");
        void dot(int *v) {{ launch<class Dot>([=] {{
          *v = sdot(v[1], v[2], 1, false); }}); }}
    """
    source = f"\n#ifdef __SYCL_DEVICE_ONLY__{source}#endif"
    lines = {"build.cpp": "%{build} -shared -fPIC -O2 -g", "view.cpp": "%{show:images} -O2 -g"}
    folder.write({name: f"// RUN: {line}{source}" for name, line in lines.items()})
    outcome = folder.test(".", targets="amdgcn:gfx900", status=1)
    for name in lines:
        failure = outcome[name]["failure"]
        assert (failure["kind"], failure["tool"]) == ("fatal-error", "lld")
        assert failure["location"].split(":")[:2] == [str(folder.path / name), "9"]


def test_runs_are_never_cached_and_start_from_an_empty_folder(folder):
    test = "RUN: not ls %t\nRUN: touch %t\nRUN: %{run} sh -c 'echo ran >> %S/runs'"
    folder.write({"a.test": test})
    folder.test(".")
    folder.test(".")
    assert (folder.path / "runs").read_text() == "ran\nran\n"


def test_a_test_is_retried_as_often_as_it_allows(folder):
    third_time = "RUN: echo >> %s.tries\nRUN: count 3 < %s.tries\n"
    folder.write({f"{n}.test": f"ALLOW_RETRIES: {n}\n{third_time}" for n in (1, 2)})
    outcome = folder.test(".", status=1)
    assert outcome.statuses == {"1.test": "failed", "2.test": "passed"}
    assert outcome["2.test"]["attempts"] == 3


def test_filters_and_the_rerun_of_failures(folder):
    bad = "RUN: %if new-offload-model %{ ls %S/fixed %} %else %{ true %}"
    folder.write({"good.test": "RUN: true", "bad.test": bad})
    both = (".", "--drivers", "old,new")
    folder.test(*both, status=1)
    assert list(folder.test(*both, "--filter", "^go", "--cell", "*-old").by_cell) == [
        ("good.test", "spir64-release-old")
    ]
    (folder.path / "fixed").touch()
    assert folder.test(*both, "--failed").by_cell == {("bad.test", "spir64-release-new"): "passed"}
    assert folder.test(*both, "--failed").tests == []


def test_what_was_built_runs_after_its_folder_has_moved(folder):
    program = '#include <cstdio>\nint main() { std::puts("hello"); }\n'
    test = "// RUN: %{build} -o %t.out\n// RUN: %{run} %t.out | FileCheck %s\n// CHECK: hello\n"
    folder.write({"t/a.cpp": test + program, "t/edited.cpp": test + program})
    built = folder.test("t", "--build-only")
    assert set(built.statuses.values()) == {"built"}

    moved = type(folder)(folder.path.rename(folder.path.with_name("elsewhere")))
    moved.write({"t/edited.cpp": test + program + "\n", "t/new.cpp": test + program})
    outcome = moved.test("t", "--run-only", "-v", status=1)
    assert outcome.statuses == {
        "t/a.cpp": "passed",
        "t/edited.cpp": "failed",
        "t/new.cpp": "failed",
    }
    assert "has changed" in outcome["t/edited.cpp"]["failure"]["message"]
    assert "offloadkit-launch" not in outcome.text


def test_odd_paths_and_line_ends_change_nothing(folder):
    name = "l'été & co; 100%s/a *b.cpp"
    text = "\ufeff// RUN: %{build} -o %t.out\n// RUN: %{run} %t.out > %t.txt\n"
    text += "// RUN: %{run-aux} FileCheck %s --input-file=%t.txt\n// CHECK: hello\n"
    text += '#include <cstdio>\nint main() { std::puts("hello"); }\n'
    folder.write({name: text.replace("\n", "\r\n")})
    assert folder.test(name).statuses == {name: "passed"}


def test_the_configs_xfail_excuses_a_failure_but_demands_none(folder):
    config = """
        from offloadkit import Matrix, Project
        project = Project(Matrix(["spir64"]))
        project.tests("t")
        project.xfail(target="spir64", kind="runtime", reason="known")
    """
    files = {"t/bad.test": "RUN: %{run} false", "t/good.test": "RUN: true"}
    folder.write({"offloadfile.py": config, **files})
    assert folder.test(targets=None).statuses == {"t/bad.test": "xfailed", "t/good.test": "passed"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "there are no tests to run"),
        (["absent"], "there is no absent"),
        (["notes.txt"], "holds no tests"),
        (["a.test", "--cell", "nvptx*"], "the filters leave no test"),
        (["a.test", "--filter", "("], "no regular expression"),
        (["a.test"], "every test is unsupported"),
    ],
)
def test_a_run_with_nothing_to_do_is_no_success(folder, arguments, message):
    folder.write({"a.test": "REQUIRES: windows\nRUN: true", "notes.txt": ""})
    assert message in folder.offloadkit(*arguments, "--targets", "spir64", status=2).stderr


def test_an_interrupt_leaves_no_process(folder):
    os.mkfifo(folder.path / "started")
    folder.write({"a.test": "ALLOW_RETRIES: 2\nRUN: sh -c 'echo $$ > %S/started; exec sleep 100'"})
    command = [sys.executable, "-m", "offloadkit", "test", ".", "--targets", "spir64"]
    with subprocess.Popen(command, cwd=folder.path) as process:
        sleeper = int((folder.path / "started").read_text())
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert not psutil.pid_exists(sleeper)


def test_a_projects_own_lit_cfg_uses_the_same_format(folder):
    config = """
        from offloadkit import Matrix
        from offloadkit.testing.lit_format import configure

        config.name = "own"
        config.substitutions.append(("%answer", "42"))
        configure(config, lit_config, Matrix(["spir64", "nvptx"]))
    """
    test = "// RUN: %{build} -DANSWER=%answer -o %t.out\n// RUN: %{run} %t.out\n"
    folder.write(
        {
            "lit.cfg": config,
            "sub/lit.local.cfg": "config.unsupported_features += ['new-offload-model']",
            "sub/a.cpp": test + "int main() { return ANSWER - 42; }",
        }
    )
    lit = ("-c", "import lit.main; lit.main.main()")
    output = folder.python(*lit, ".", "-j2", "-a", "-Ddrivers=old,new").stdout
    assert "PASS: own :: sub/a.cpp [spir64-release-old]" in output
    assert "BUILT: own :: sub/a.cpp [nvptx-sm_90-release-old]" in output
    assert output.count("UNSUPPORTED: own") == 2
    assert folder.test(".").statuses == {"sub/a.cpp": "passed"}


def test_a_relative_cache_folder_is_the_same_for_every_test(folder, monkeypatch):
    monkeypatch.setenv("OFFLOADKIT_CACHE_DIR", "kept")
    folder.write(
        {"a.test": "RUN: printenv | FileCheck %s -DHERE=%S\nCHECK: CACHE_DIR=[[HERE]]/kept"}
    )
    assert folder.test("a.test").statuses == {"a.test": "passed"}


def test_both_drivers_share_a_device_compile_with_debug_info(folder):
    folder.write({"a.cpp": "// RUN: %{build} -c" + folder.kernel})
    lines = folder.expand("a.cpp", "--targets", "nvptx", "--modes", "debug", "--drivers", "old,new")
    reused = []
    for number, [line] in enumerate(lines.values()):
        (cwd := folder.path / str(number)).mkdir()
        reused.append(plan(shlex.split(line)[1:], cwd=cwd).stage("device-compile")().reused)
    assert reused == [False, True]


def test_an_interrupt_while_a_worker_starts_stops_its_program():
    script = """if True:
        import subprocess, threading
        from offloadkit.testing.workers import Workers

        running, start = threading.Event(), threading.Thread.start

        def interrupted_start(thread):
            start(thread)
            running.wait()
            raise KeyboardInterrupt

        def work():
            with subprocess.Popen(["sleep", "60"]) as sleeper:
                running.set()
            print(sleeper.returncode)

        threading.Thread.start, workers = interrupted_start, Workers(1)
        try:
            workers.submit(work)
        except KeyboardInterrupt:
            workers.stop()"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"-15\n"

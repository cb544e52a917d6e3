"""`offloadkit bisect` over commits, toolchains and passes."""

import os
import subprocess

import pytest

from offloadkit.debug.bisect.search import search

HOST = ("--targets", "spir64", "--drivers", "old")
FINE = "int main() {}\n"
BROKEN = "int main() { return nowhere; }\n"
OTHERWISE_BROKEN = "#error unrelated\n"
# Signed overflow: the comparison is false until a pass folds it.
WRONG_IF_OPTIMISED = """
volatile int most = 2147483647;
int main() { int x = most; return x + 1 > x; }
"""
# The call is dead unless a pass finds the argument to be constant.
FAILS_IF_OPTIMISED = """
__attribute__((sycl_device)) int absent();
#ifndef __SYCL_DEVICE_ONLY__
int absent() { return 0; }
#endif
inline int pick(int n) { return __builtin_constant_p(n) ? absent() : n; }
void f(int *v) { launch<class Pick>([=] { *v = pick(1); }); }
"""


@pytest.fixture(autouse=True)
def own_worktrees(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def git(desk, *arguments):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", *settings, *arguments]
    return subprocess.check_output(command, cwd=desk.project, env=env, text=True).strip()


def commit_each(desk, file, versions):
    """The subjects are c0, c1 and so on, and the first has the tag `start`."""
    for number, text in enumerate(versions):
        desk.write(file, text, executable=text.startswith("#!"))
        if not number:
            git(desk, "init", "--quiet")
        git(desk, "add", ".")
        git(desk, "commit", "--quiet", "--allow-empty", f"--message=c{number}")
        if not number:
            git(desk, "tag", "start")


def subjects(finding):
    titles = [finding["last_good"], *finding["skipped"], finding["first_bad"]]
    return [title.split()[-1] for title in titles]


def compiler_with(toolchain, flags=""):
    return f'#!/bin/sh\nexec "{toolchain.compiler}" {flags} "$@"\n'


def test_the_first_bad_commit_is_found_past_one_that_fails_otherwise(desk):
    commit_each(desk, "main.cpp", [FINE, FINE, FINE, OTHERWISE_BROKEN, FINE, BROKEN, BROKEN])
    desk.write("main.cpp", "work in progress")
    before = [git(desk, "status", "--branch", "--short"), git(desk, "for-each-ref")]
    finding = desk.json("bisect", "commits", "main.cpp", *HOST, "--good", "start")
    assert subjects(finding) == ["c4", "c5"]
    assert finding["differences"] == []
    assert [git(desk, "status", "--branch", "--short"), git(desk, "for-each-ref")] == before
    assert (desk.project / "main.cpp").read_text() == "work in progress"


def test_a_skipped_neighbour_stays_a_suspect(desk):
    commit_each(desk, "main.cpp", [FINE, OTHERWISE_BROKEN, BROKEN])
    finding = desk.json("bisect", "commits", "main.cpp", *HOST, "--good", "start")
    assert subjects(finding) == ["c0", "c1", "c2"]


def test_a_commit_that_only_exposes_a_fault_shows_in_the_commands(desk):
    config = (
        "from offloadkit import Matrix, Project\n"
        "project = Project(Matrix(['spir64']))\n"
        "project.executable('app', sources=['main.cpp'], flags={})\n"
    )
    desk.write("main.cpp", f"#ifdef EXPOSE\n{BROKEN}#else\n{FINE}#endif\n")
    commit_each(desk, "offloadfile.py", [config.format([]), config.format(["-DEXPOSE"])])
    output = desk.offloadkit("bisect", "commits", "--good", "start").stdout
    assert "may only expose an older fault" in output
    assert "main.cpp.o: device-compile (clang)\n    + -D EXPOSE\n" in output


def test_both_ends_are_checked_first(desk):
    def refusal(*options):
        return desk.offloadkit("bisect", "commits", "main.cpp", *HOST, *options, status=2).stderr

    commit_each(desk, "main.cpp", [BROKEN, BROKEN, FINE])
    assert "does not fail: passes" in refusal("--good", "start")
    assert "fails in the same way" in refusal("--good", "start", "--bad", "HEAD~")
    assert "with the signature f" in refusal("--good=start", "--bad=HEAD~", "--signature=fffff")
    assert "no ancestor" in refusal("--good", "HEAD", "--bad", "start")
    assert "has no commit 'v9'" in refusal("--good", "v9")


def test_a_flaky_failure_gives_no_answer(desk):
    commit_each(desk, "main.cpp", [FINE, FINE])
    check = f"! mkdir '{desk.root}/once' 2>/dev/null"
    options = ("--good", "start", "--check", check)
    assert (
        "flaky"
        in desk.offloadkit("bisect", "commits", "main.cpp", *HOST, *options, status=1).stderr
    )


def test_a_compilers_build_is_kept_between_bisections(desk, toolchain):
    versions = [compiler_with(toolchain), "unbuildable", compiler_with(toolchain)]
    commit_each(desk, "driver.sh", [*versions, compiler_with(toolchain, "-Dmain=1")])
    desk.write("main.cpp", FINE)
    build = "echo built >>count && test -x driver.sh && mkdir -p out && cp driver.sh out/icpx"
    options = ("--good", "start", "--build-command", build, "--compiler", "out/icpx")
    assert subjects(desk.json("bisect", "commits", "main.cpp", *HOST, *options)) == ["c2", "c3"]
    [count] = desk.root.glob("cache/offloadkit-bisect/*/worktree/count")
    builds = count.read_text().count("built")
    desk.offloadkit("bisect", "commits", "main.cpp", *HOST, *options, "--bad=HEAD~", status=2)
    assert count.read_text().count("built") == builds + 1


def test_a_list_of_toolchains_is_bisected(desk, toolchain):
    for name, flags in {"a": "", "b": "", "c": "-Dmain=1", "d": "-Dmain=1"}.items():
        desk.write(f"{name}/bin/icpx", compiler_with(toolchain, flags), executable=True)
    desk.write("main.cpp", FINE)
    finding = desk.json("bisect", "toolchains", "main.cpp", *HOST, "--toolchain=./a,./b,./c,./d")
    assert subjects(finding) == ["./b", "./c"]
    assert "    + -D main=1" in finding["differences"]


def test_a_release_is_not_installed_without_consent(desk):
    options = ("--toolchain", "dpcpp-2025.1.0,dpcpp-2025.2.0")
    env = {"OFFLOADKIT_TOOLCHAIN_DIR": str(desk.root / "toolchains")}
    refusal = desk.offloadkit("bisect", "toolchains", "main.cpp", *options, status=2, env=env)
    assert "nothing was installed" in refusal.stderr


def test_a_lit_test_is_bisected(desk):
    test = "// RUN: echo {} | FileCheck %s\n// CHECK: right\n"
    commit_each(desk, "tests/value.cpp", map(test.format, ["right", "right", "wrong", "wrong"]))
    finding = desk.json("bisect", "commits", "--test", "tests", *HOST, "--good", "start")
    assert subjects(finding) == ["c1", "c2"]


def test_the_pass_behind_a_wrong_result_is_found(desk):
    desk.write("main.cpp", WRONG_IF_OPTIMISED)
    finding = desk.json("bisect", "passes", "main.cpp", *HOST, "--run")
    assert "of main.cpp for the host: " in finding["first_bad"]
    assert finding["first_bad"].endswith(" on main")


def test_the_pass_behind_a_back_ends_failure_is_found_in_that_stage(desk):
    desk.write("pick.cpp", desk.launch + FAILS_IF_OPTIMISED)
    options = ("--shared", "--targets", "amdgcn", "--", "-Xclang", "-disable-llvm-passes")
    finding = desk.json("bisect", "passes", "pick.cpp", *options)
    assert "of device-codegen (lld): " in finding["first_bad"]


@pytest.mark.long
def test_the_pass_behind_a_back_ends_failure_is_found_in_the_front_end(desk):
    desk.write("pick.cpp", desk.launch + FAILS_IF_OPTIMISED)
    finding = desk.json("bisect", "passes", "pick.cpp", "--shared", "--targets", "nvptx")
    assert "of pick.cpp for the device: " in finding["first_bad"]


@pytest.mark.long
def test_the_pass_behind_a_kernels_wrong_result_is_found(desk):
    source = """
    #include <sycl/sycl.hpp>
    inline int folded(int n) { return __builtin_constant_p(n); }
    int main() {
      sycl::queue queue;
      int *result = sycl::malloc_shared<int>(1, queue);
      queue.single_task([=] { *result = folded(1); }).wait();
      return *result;
    }"""
    desk.write("main.cpp", source)
    finding = desk.json("bisect", "passes", "main.cpp", *HOST, "--run")
    assert "of main.cpp for the device: " in finding["first_bad"]


@pytest.mark.long
def test_the_pass_that_breaks_a_lit_test_is_found(desk):
    desk.write(
        "sum.cpp", f"// RUN: %{{build}} -O2 -o %t\n// RUN: %{{run}} %t\n{WRONG_IF_OPTIMISED}"
    )
    finding = desk.json("bisect", "passes", "--test", "sum.cpp", *HOST)
    assert "of the host code: " in finding["first_bad"]


def test_no_pass_is_blamed_for_what_fails_without_any(desk):
    desk.write("faults.cpp", desk.faults)
    options = ("faults.cpp", "--shared", "--targets", "amdgcn:gfx900")
    assert "none can be blamed" in desk.offloadkit("bisect", "passes", *options, status=1).stderr


@pytest.mark.parametrize(
    ("steps", "ends"),
    [
        ("gb", (0, 1)),
        ("ggggbbb", (3, 4)),
        ("gssgbsb", (3, 4)),
        ("ggssbb", (1, 4)),
        ("gssb", (0, 3)),
    ],
)
def test_the_search_goes_around_skipped_steps(steps, ends):
    verdicts = {"g": "good", "b": "bad", "s": "skip"}
    assert search(0, len(steps) - 1, lambda at: verdicts[steps[at]]) == ends

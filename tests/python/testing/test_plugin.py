"""The pytest fixture `offload`."""

import importlib.metadata
from pathlib import Path

import pytest

HOME = str(Path.home())


@pytest.fixture
def run(pytester, folder, monkeypatch):
    """Runs pytest on one file of tests, which can use the string KERNEL."""
    # pytester moves the home folder, in which the toolchains lie.
    monkeypatch.setenv("HOME", HOME)
    # A checkout that is merely on the path has no entry point to register the plugin.
    installed = any(importlib.metadata.distributions(name="offloadkit"))
    plugin = () if installed else ("-p", "offloadkit.testing.pytest_plugin")

    def run(tests, *arguments):
        pytester.makepyfile(test_it=tests)
        pytester.makepyfile(kernel=f"KERNEL = {folder.kernel!r}")
        return pytester.runpytest_subprocess(*plugin, "-v", "-rsx", *arguments)

    return run


def collected(result):
    return [line.partition("::")[2] for line in result.outlines if "::" in line]


def test_cells_come_from_the_config_the_marker_and_the_options(run, pytester):
    config = "from offloadkit import *\np = Project(Matrix(['nvptx:sm_80', 'spir64']))"
    pytester.makepyfile(offloadfile=config)
    tests = """
        import pytest
        def test_all(offload): pass
        @pytest.mark.offload(targets=["nvptx"], drivers="old,new")
        def test_marked(offload): pass
        def test_plain(): pass
    """
    assert collected(run(tests, "--collect-only", "-qq")) == [
        "test_all[nvptx-sm_80-release-old]",
        "test_all[spir64-release-old]",
        "test_marked[nvptx-sm_80-release-old]",
        "test_marked[nvptx-sm_80-release-new]",
        "test_plain",
    ]
    options = ("--offload-targets=amdgcn", "--offload-modes=debug", "--offload-drivers=new")
    assert collected(run(tests, "--collect-only", "-qq", *options)) == [
        "test_all[amdgcn-gfx90a-debug-new]",
        "test_marked[no-cell]",
        "test_plain",
    ]
    misspelt = run(tests, "--offload-targets=nvtpx")
    assert misspelt.ret == pytest.ExitCode.INTERRUPTED
    misspelt.stdout.fnmatch_lines(["*unknown target 'nvtpx'; did you mean 'nvptx'*"])


def test_a_program_runs_where_there_is_a_device_and_skips_elsewhere_under_xdist(run, pytester):
    main = '#include <cstdio>\nint main(int, char **v) { printf("%s %d", v[1], NUM); return 3; }'
    pytester.makefile(".cpp", main=main)
    tests = """
        from kernel import KERNEL
        def test_it(offload):
            program = offload.build("main.cpp", KERNEL, flags=["-DNUM=7"])
            assert {image.target for image in program.images} == {offload.cell.target}
            assert "Scale" in program.images[0]["kernels"][0]["name"]
            done = program.run("word")
            assert (done.stdout, done.returncode) == ("word 7", 3)
    """
    result = run(tests, "--offload-targets=spir64,amdgcn", "-n2")
    result.assert_outcomes(passed=1, skipped=1)
    result.stdout.fnmatch_lines(["SKIPPED*no device runs amdgcn:gfx90a*"])


def test_stages_can_be_reached_and_checked(run):
    tests = """
        import pytest
        from kernel import KERNEL
        @pytest.fixture
        def library(offload):
            return offload.build(KERNEL, shared=True)
        def test_right(offload, library):
            offload.filecheck(library.show("ptx"), "CHECK: mul.lo.s32 {{.*}}, 1234")
            assert library.stage("device-assemble").tool == "ptxas"
        def test_wrong(offload, library):
            offload.filecheck(library.show("device-ir"), "CHECK: 4321")
    """
    result = run(tests, "--offload-targets=nvptx")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*test_right*PASSED*", "*CHECK: expected string not found*"])


def test_only_the_named_failure_is_expected(run):
    tests = """
        import pytest
        from offloadkit.testing.fixture import BuildFailed
        BROKEN, FINE = "int main() { oops }", "int main() {}"
        expect = pytest.mark.offload_xfail
        @expect(kind="source-error", target="spir64", reason="known")
        def test_named(offload): offload.build(BROKEN)
        @expect(kind="verifier")
        def test_other_kind(offload): offload.build(BROKEN)
        @expect(kind="source-error", target="nvptx")
        def test_other_cell(offload): offload.build(BROKEN)
        @expect(kind="source-error")
        def test_passes(offload): offload.build(FINE)
        def test_caught(offload):
            with pytest.raises(BuildFailed) as raised:
                offload.build(BROKEN)
            assert "oops" in raised.value.failure.message
    """
    result = run(tests, "--offload-targets=spir64")
    result.assert_outcomes(xfailed=1, failed=3, passed=1)
    result.stdout.fnmatch_lines(["*test_named*XFAIL*", "*test_caught*PASSED*"])


def test_a_project_that_does_not_use_the_fixture_loads_nothing_more(run):
    tests = """
        import sys, pytest
        @pytest.fixture
        def offload(): return "its own"
        def test_it(offload):
            assert offload == "its own"
            loaded = {name for name in sys.modules if name.split(".")[0] in ("offloadkit", "lit")}
            assert loaded - {"offloadkit.testing.pytest_plugin"} == {
                "offloadkit", "offloadkit.testing"
            }
    """
    run(tests).assert_outcomes(passed=1)


def test_cuda_and_hip_come_from_a_marker_or_a_suffix(run, pytester, bare_gpu):
    kernel = "__global__ void scale(int *values) { *values *= 3; }"
    pytester.makefile(".hip", kernel=kernel)
    tests = f"""
        import pytest
        @pytest.mark.offload(language="cuda")
        def test_string(offload):
            (image,) = offload.build({kernel!r}, flags={bare_gpu}, shared=True).images
            assert image.kind == "nvptx:sm_90 aot cubin"
        @pytest.mark.offload(targets=["nvptx", "amdgcn"])
        def test_file(offload):
            (image,) = offload.build("kernel.hip", flags={bare_gpu}, shared=True).images
            assert image.kind == "amdgcn:gfx90a aot hsaco"
    """
    run(tests).assert_outcomes(passed=2, skipped=1)

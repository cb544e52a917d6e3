"""The repository's own lit tests, on real compilers."""

import pytest


def test_the_outputs_of_stages_can_be_checked_under_both_drivers(folder):
    outcome = folder.test(folder.repository / "tests/lit", "--drivers", "old,new", targets=None)
    built = [name for (name, _), status in outcome.by_cell.items() if status == "built"]
    assert {name: built.count(name) for name in built} == {
        **dict.fromkeys(["amdgcn.cpp", "ptx.cpp", "spirv.cpp"], 2),
        **dict.fromkeys(["device_ir.cpp", "images.cpp", "limits.cpp", "separate_link.cpp"], 6),
    }


def regressions(folder, *arguments):
    project = ("-C", folder.repository / "configs/regressions", "--build-dir", folder.path)
    return folder.test(*project, *arguments, targets=None)


@pytest.mark.parametrize(
    ("name", "cell", "status", "kind"),
    [
        ("unselectable_intrinsic.cpp", "amdgcn-gfx900-release-old", "xfailed", "fatal-error"),
        ("device_assert.cpp", "nvptx-sm_90-debug-new", "xfailed", "undefined-symbol"),
        ("included_twice.cpp", "nvptx-sm_90-release-old", "built", None),
        ("cloned_kernel.cpp", "nvptx-sm_90-debug-old", "built", None),
        ("heap_overflow.cpp", "spir64-release-old", "passed", None),
    ],
)
def test_each_regression_shows_in_the_cell_of_its_bug(folder, name, cell, status, kind):
    [test] = regressions(folder, f"tests/{name}", "--cell", cell).tests
    assert (test["status"], test["failure"] and test["failure"]["kind"]) == (status, kind)


def test_an_assumed_gpu_reaches_the_link_on_a_run_line(folder):
    options = ("--assume-device", "pvc", "--modes", "release", "--drivers", "new")
    [test] = regressions(folder, "tests/heap_overflow_aot.test", *options).tests
    assert (test["cell"], test["status"]) == ("spir64_gen-pvc+dg2-release-new", "xfailed")
    assert test["failure"]["tool"] == "ocloc"


@pytest.mark.long
def test_the_regression_suite_goes_as_expected_in_every_cell(folder):
    statuses = {test["status"] for test in regressions(folder).tests}
    assert statuses == {"passed", "built", "xfailed", "unsupported"}

"""The sources in tests/cases get the same verdict from offloadkit as from the plain driver."""

import pytest

ASAN = "-- -Xarch_device -fsanitize=address"


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize(
    ("sources", "cell", "tool"),
    [
        ("unselectable_intrinsic.cpp --shared", "amdgcn:gfx900 release old", "lld"),
        long("unselectable_intrinsic.cpp --shared", "amdgcn:gfx900 relwithdebinfo new", "lld"),
        long("unselectable_intrinsic.cpp --shared", "amdgcn:gfx90a release old", None),
        ("device_assert.cpp --shared", "nvptx debug new", "ptxas"),
        long("device_assert.cpp --shared", "nvptx debug old", None),
        long("device_assert.cpp --shared", "nvptx release new", None),
        long("device_assert.cpp --shared", "amdgcn debug new", None),
        long("dotted_symbol.cpp --shared", "nvptx release old", "ptxas"),
        long("dotted_symbol.cpp --shared", "amdgcn release old", None),
        long("included_twice/*.cpp", "nvptx release old", None),
        long("included_twice/*.cpp", "spir64 release new", None),
        long(f"heap_overflow.cpp {ASAN}", "spir64_gen:pvc/dg2 release new", "ocloc"),
        long(f"heap_overflow.cpp {ASAN}", "spir64_gen:pvc/dg2 release old", None),
        long("heap_overflow.cpp", "spir64_gen debug new", "ocloc"),
        long("heap_overflow.cpp", "spir64_gen debug old", None),
        long("heap_overflow.cpp", "spir64_gen release new", None),
        long("oversized_stack.cpp --shared", "amdgcn release new", "lld"),
        long("double_precision.cpp --shared", "spir64_gen:dg2 release old", "ocloc"),
        long("double_precision.cpp --shared", "spir64_gen:pvc release old", None),
        long("undefined_device_function.cpp --shared", "nvptx release old", "ptxas"),
        long("undefined_device_function.cpp --shared", "amdgcn release old", "lld"),
        ("undefined_device_function.cpp --shared", "spir64_gen release old", None),
        long("undefined_device_function.cpp --shared", "spir64 release new", None),
    ],
)
def test_the_verdict_is_the_drivers(workspace, sources, cell, tool):
    workspace.copy("tests/cases")
    target, mode, driver = cell.split()
    options = ("--targets", target, "--modes", mode, "--drivers", driver, *sources.split())
    result = workspace.build(*options, status=1 if tool else 0).cell
    assert (result["failure"] and result["failure"]["tool"]) == tool
    assert workspace.run_plainly(result) == (result["status"] == "passed")

"""The sources in tests/cases get the same verdict from offloadkit as from the plain driver,
and each failure among them gets its name.
"""

import os
import subprocess
from pathlib import Path

import pytest

from offloadkit.debug import triage
from offloadkit.toolchains import parse_target

ASAN = "-- -Xarch_device -fsanitize=address"


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.fixture(scope="module")
def cases(module_workspace):
    """One folder for all the tests, since debug info names it and would keep them from sharing."""
    module_workspace.copy("tests/cases")
    return module_workspace


def options(sources, cells):
    targets, modes, drivers = cells.split()
    return ("--targets", targets, "--modes", modes, "--drivers", drivers, *sources.split())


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
def test_the_verdict_is_the_drivers(cases, sources, cell, tool):
    result = cases.build(*options(sources, cell), status=1 if tool else 0).cell
    assert (result["failure"] and result["failure"]["tool"]) == tool
    assert cases.run_plainly(result) == (result["status"] == "passed")


UNSELECTABLE = ("fatal-error", "lld", "Dot", "Cannot select")
ASSERT = (
    "undefined-symbol",
    "ptxas",
    "__assert_fail",
    "Unresolved extern function '__assert_fail'",
)
DOTTED = ("assembler-error", "ptxas", None, "Parsing error near '.table'")
TWO_DEVICES = ("bad-option", "ocloc", None, "Cannot get HW Info for device pvc,dg2")
UNQUOTED = ("bad-option", "ocloc", None, "Invalid option (arg 10): -cl-opt-disable")
STACK = ("resource-limit", "lld", "Shuffle", "stack frame size (1048592) exceeds limit (131056)")
DOUBLE = ("unsupported-feature", "ocloc", "Damp", "Double type is not supported on this platform")
NO_WEIGHT_IN_PTX = ("undefined-symbol", "ptxas", "weight(int)", "_Z6weighti")
NO_WEIGHT_IN_LLD = ("undefined-symbol", "lld", "weight(int)", "weight(int)")


@pytest.mark.parametrize(
    ("sources", "cells", "fault", "condition"),
    [
        (
            "unselectable_intrinsic.cpp --shared",
            "amdgcn:gfx900,amdgcn:gfx90a release old,new",
            UNSELECTABLE,
            "arch=gfx900",
        ),
        long(
            "unselectable_intrinsic.cpp --shared",
            "amdgcn:gfx900 relwithdebinfo old,new",
            UNSELECTABLE,
            None,
        ),
        ("device_assert.cpp --shared", "nvptx debug old,new", ASSERT, "driver=new"),
        long(
            "device_assert.cpp --shared",
            "nvptx,amdgcn debug,release old,new",
            ASSERT,
            "target=nvptx, mode=debug, driver=new",
        ),
        ("dotted_symbol.cpp --shared", "nvptx,amdgcn release old,new", DOTTED, "target=nvptx"),
        (
            f"heap_overflow.cpp {ASAN}",
            "spir64_gen:pvc/dg2 release old,new",
            TWO_DEVICES,
            "driver=new",
        ),
        ("heap_overflow.cpp", "spir64_gen debug old,new", UNQUOTED, "driver=new"),
        long(
            "heap_overflow.cpp",
            "spir64_gen debug,release old,new",
            UNQUOTED,
            "mode=debug, driver=new",
        ),
        ("oversized_stack.cpp --shared", "amdgcn release old,new", STACK, None),
        (
            "double_precision.cpp --shared",
            "spir64_gen:dg2,spir64_gen:pvc release old",
            DOUBLE,
            "arch=dg2",
        ),
        long("double_precision.cpp --shared", "spir64_gen:dg2 release old,new", DOUBLE, None),
        ("undefined_device_function.cpp --shared", "nvptx release old,new", NO_WEIGHT_IN_PTX, None),
        long(
            "undefined_device_function.cpp --shared",
            "amdgcn release old,new",
            NO_WEIGHT_IN_LLD,
            None,
        ),
    ],
)
def test_a_fault_is_named_alike_in_all_its_cells(cases, sources, cells, fault, condition):
    """`condition` is None where every cell fails."""
    *names, words = fault
    build = cases.build(*options(sources, cells), status=1)

    (group,) = build.document["signatures"]
    for cell in group["cells"]:
        failure = build.cells[cell]["failure"]
        assert [failure["kind"], failure["tool"], failure["symbol"]] == names
        assert words in failure["message"]
    assert (f"fails only with {condition}\n" if condition else "no cell passed") in build.text


def test_the_line_that_ptxas_points_at_is_shown_also_when_the_failure_is_reused(cases):
    for _ in range(2):
        build = cases.build(
            *options("dotted_symbol.cpp --shared", "nvptx release old,new"), status=1
        )
        for cell in build.cells.values():
            assert "lookup.table[16]" in cell["failure"]["lines"][-1]
            assert cell["failure"]["location"] is None
    assert build.document["stages"]["run"] == 0


def test_a_back_end_that_dies_without_a_stack_dump_still_names_pass_kernel_and_line(cases):
    source = (cases.folder / "unselectable_intrinsic.cpp").read_text()
    cases.write({"foreign.cpp": source.replace("__AMDGCN__", "__NVPTX__")})
    line = source[: source.index("= packed_dot")].count("\n") + 1

    build = cases.build(*options("foreign.cpp --shared", "nvptx relwithdebinfo old,new"), status=1)

    for cell in build.cells.values():
        failure = cell["failure"]
        assert failure["pass"] == "NVPTX DAG->DAG Pattern Instruction Selection"
        assert failure["symbol"] == "Dot"
        assert failure["location"] == f"{cases.folder}/foreign.cpp:{line}"
        log = Path(cell["folder"], "failure.log").read_bytes()
        assert triage([[log]]).failures[0].signature == failure["signature"]


def test_a_kernel_that_cannot_run_stands_out_also_when_nothing_is_built(cases):
    for _ in range(2):
        build = cases.build(
            *options("undefined_device_function.cpp --shared", "spir64_gen release old")
        )
        assert [w["symbol"] for w in build.cell["warnings"]] == ["weight(int)"]
        assert "a kernel cannot run: nothing defines weight(int)" in build.text
    assert build.document["stages"]["run"] == 0


@pytest.mark.parametrize("driver", ["old", long("new")])
def test_ptxas_without_memory_has_not_crashed(cases, toolchain, tmp_path, driver):
    flags = toolchain.invocation([parse_target("nvptx")], driver).link_flags
    (cuda,) = (Path(f.removeprefix("--cuda-path=")) for f in flags if f.startswith("--cuda-path="))
    subprocess.run(["cp", "-rs", f"{cuda}/.", tmp_path], check=True)
    ptxas = tmp_path / "bin/ptxas"
    ptxas.unlink()
    ptxas.write_text(f'#!/bin/sh\nulimit -v 45000\nexec "{cuda}/bin/ptxas" "$@"\n')
    ptxas.chmod(0o755)

    cell = options("device_assert.cpp --shared", f"nvptx release {driver}")
    failure = cases.build(*cell, status=1, env={"OFFLOADKIT_CUDA": str(tmp_path)}).cell["failure"]

    (logged,) = triage([[b"ptxas fatal   : Memory allocation failure"]]).failures
    assert (failure["kind"], failure["tool"]) == ("out-of-memory", "ptxas")
    assert (failure["message"], failure["signature"]) == (logged.message, logged.signature)


def test_a_kernel_that_reaches_the_link_twice_builds_and_runs(cases, output_of):
    build = cases.build(*options("included_twice/*.cpp --verify", "nvptx,spir64 release old"))
    assert output_of(*build.cells["spir64-release-old"]["outputs"]) == ""


def test_the_device_sanitizers_report_names_the_kernel(cases, toolchain):
    cell = cases.build(*options(f"heap_overflow.cpp {ASAN}", "spir64 release old")).cell
    run = subprocess.run(cell["outputs"], env=os.environ | toolchain.run_env, capture_output=True)
    (failure,) = triage([[run.stderr]]).failures
    assert (failure.kind, failure.symbol) == ("runtime", "Fill")
    assert "out-of-bounds-access" in failure.message


def test_verify_names_the_first_stage_with_bad_ir_and_keeps_the_tools_failure(cases):
    cells = options("dotted_symbol.cpp --shared --verify", "nvptx,amdgcn release old,new")
    build = cases.build(*cells, status=1)
    for cell in build.cells.values():
        bad = cell["verification"]["first_bad_stage"]
        if cell["axes"]["target"] == "nvptx":
            assert (bad["stage"], cell["failure"]["tool"]) == ("device-compile", "ptxas")
            assert "lookup.table" in bad["findings"][0]
        else:
            assert (bad, cell["status"]) == (None, "passed")
            assert cell["verification"]["modules"] > 3
    assert "first written by device-compile (clang), in compile dotted_symbol.cpp" in build.text


def test_verify_sees_inside_the_linker_wrapper(cases):
    cell = cases.build(
        *options("device_assert.cpp --shared --verify", "nvptx debug new"), status=1
    ).cell
    bad = cell["verification"]["first_bad_stage"]
    assert (bad["stage"], bad["findings"]) == (
        "post-link",
        ["nothing defines __assert_fail [undefined-symbol]"],
    )

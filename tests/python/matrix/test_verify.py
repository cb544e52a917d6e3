"""Lint inside builds, with stand-ins for the compiler's tools that break a module."""

import pytest

CELL = ("device_assert.cpp", "--shared", "--targets=nvptx", "--drivers=old")


@pytest.fixture
def stand_in(workspace):
    """Puts a script where `-Btools` finds it before the compiler's own tool."""
    workspace.copy("tests/cases")

    def write(name, script):
        workspace.write({f"tools/{name}": f"#!/bin/sh\n{script}\n"})
        (workspace.folder / "tools" / name).chmod(0o755)
        return "--", f"-B{workspace.folder}/tools"

    return write


@pytest.fixture
def bad_linker(stand_in, toolchain):
    """An llvm-link that puts a dot into the kernel's name."""
    return stand_in(
        "llvm-link",
        f'"{toolchain.compiler.parent}/compiler/llvm-link" "$@" || exit\n'
        'while [ "$1" != -o ]; do shift; done\n'
        'LC_ALL=C sed -i s/5Halve/5Ha.ve/g "$2"',
    )


def test_the_tool_that_breaks_a_module_is_named(workspace, bad_linker):
    build = workspace.build(*CELL, "--verify", *bad_linker, status=1)
    bad = build.cell["verification"]["first_bad_stage"]
    assert (bad["stage"], bad["tool"]) == ("device-link", "llvm-link")
    assert "first written by device-link (llvm-link)" in build.text


def test_the_input_of_a_failed_stage_is_linted_unasked(workspace, stand_in, bad_linker):
    stand_in("sycl-post-link", "exit 3")
    build = workspace.build(*CELL, *bad_linker, status=1)
    assert build.cell["failure"]["tool"] == "sycl-post-link"
    assert build.cell["failure"]["findings"][0].endswith("[ptx-name]")
    assert "lint      PTX cannot spell" in build.text


def test_bad_ir_fails_a_cell_that_the_tools_pass(workspace):
    workspace.copy("tests/cases")
    cell = ("undefined_device_function.cpp", "--shared", "--targets=spir64_gen", "--drivers=old")
    failure = workspace.build(*cell, "--verify", status=1).cell["failure"]
    assert (failure["kind"], failure["stage"]) == ("verifier", "post-link")
    assert "weight(int)" in failure["message"]
    assert workspace.build(*cell).cell["status"] == "passed"

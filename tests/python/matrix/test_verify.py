"""What a build checks of its IR and images, with stand-ins for tools that spoil them."""

import pytest

CELL = ("--shared", "--targets=nvptx", "--drivers=old")


@pytest.fixture
def stand_in(workspace):
    """Puts a script where `-Btools` finds it before the compiler's own tool."""
    workspace.copy("tests/cases")

    def write(name, script):
        workspace.write({f"tools/{name}": f"#!/bin/sh\n{script}\n"})
        (workspace.folder / "tools" / name).chmod(0o755)
        return "--", f"-B{workspace.folder}/tools"

    return write


def test_the_tool_that_breaks_a_module_is_named(workspace, stand_in, toolchain):
    flags = stand_in(
        "sycl-post-link",
        f'"{toolchain.compiler.parent}/compiler/sycl-post-link" "$@" || exit\n'
        'while [ "$1" != -o ]; do shift; done\n'
        'LC_ALL=C sed -i s/5Halve/5Ha.ve/g "${2%.*}_0.bc"',
    )
    build = workspace.build("device_assert.cpp", *CELL, "--verify", *flags, status=1)
    bad = build.cell["verification"]["first_bad_stage"]
    assert (bad["stage"], bad["tool"]) == ("post-link", "sycl-post-link")
    assert "5Ha.ve" in bad["findings"][0]


def test_the_input_of_a_failed_stage_is_linted_unasked(workspace, stand_in):
    flags = stand_in("sycl-post-link", "exit 3")
    build = workspace.build("dotted_symbol.cpp", *CELL, *flags, status=1)
    assert build.cell["failure"]["tool"] == "sycl-post-link"
    assert build.cell["failure"]["findings"][0].endswith("[ptx-name]")
    assert "lint      PTX cannot spell the name lookup.table" in build.text


def test_a_binary_without_its_image_fails_in_every_build(workspace, stand_in):
    cell = ("undefined_device_function.cpp", "--shared", "--targets=spir64_gen", "--drivers=old")
    flags = stand_in("ocloc", 'exec ocloc "$@"')
    workspace.build(*cell, *flags)

    stand_in("ocloc", """exec ocloc $(echo "$@" | sed 's/device pvc/device dg2/')""")
    for _ in range(2):
        build = workspace.build(*cell, *flags, status=1)
        assert build.cell["failure"]["kind"] == "missing-image"
        assert "no AOT image for spir64_gen:pvc" in build.text
    assert build.document["stages"]["run"] == 0


def test_bad_ir_fails_a_cell_that_the_tools_pass(workspace):
    workspace.copy("tests/cases")
    cell = ("undefined_device_function.cpp", "--shared", "--targets=spir64_gen", "--drivers=old")
    failure = workspace.build(*cell, "--verify", status=1).cell["failure"]
    assert (failure["kind"], failure["stage"]) == ("verifier", "post-link")
    assert "weight(int)" in failure["message"]
    assert workspace.build(*cell).cell["status"] == "passed"

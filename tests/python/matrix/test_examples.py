"""configs/quickstart and configs/library on real compilers, and beside the plain driver."""

from pathlib import Path

import pytest

SAXPY_OUTPUT = "y = 1 3 5 ... 2047\n0 of 1024 values are wrong\n"
IMAGE_MARKS = [b".nv.info", b"amdhsa.kernels", b".ze_info"]


def marks_in(file):
    content = Path(file).read_bytes()
    return [mark for mark in IMAGE_MARKS if mark in content]


def test_the_quick_start_gives_one_real_image_for_each_vendor(workspace):
    workspace.copy("configs/quickstart")
    cells = workspace.build("--verify").cells.values()
    assert [marks_in(*cell["outputs"]) for cell in cells] == [[mark] for mark in IMAGE_MARKS]


@pytest.mark.parametrize("driver", ["old", pytest.param("new", marks=pytest.mark.long)])
def test_a_fat_binary_has_an_image_for_every_vendor(workspace, driver):
    workspace.copy("configs/quickstart")
    assert marks_in(*workspace.build("--fat", "--drivers", driver).cell["outputs"]) == IMAGE_MARKS


def test_programs_for_the_cpu_print_the_right_values(workspace, output_of):
    workspace.copy("configs/quickstart")
    build = workspace.build("saxpy.cpp", "--targets=spir64,spir64_x86_64", "--drivers=old,new")
    assert [output_of(*cell["outputs"]) for cell in build.cells.values()] == [SAXPY_OUTPUT] * 4


def test_device_calls_across_files_and_a_static_library_compute_under_both_drivers(
    workspace, output_of
):
    workspace.copy("configs/library")
    cells = workspace.build("--targets", "spir64").cells.values()
    assert [output_of(cell["outputs"][-1]) for cell in cells] == ["0 0.15625 0.5 1\n"] * 2


def test_device_calls_across_files_and_a_static_library_link_for_every_vendor(workspace):
    workspace.copy("configs/library")
    build = workspace.build("--verify")
    assert "undefined" not in build.text.lower()  # Intel's targets would only warn.
    found = [marks_in(cell["outputs"][1]) for cell in build.cells.values()]
    assert found == [[mark] for mark in IMAGE_MARKS for _ in ("old", "new")]


@pytest.mark.parametrize(
    ("example", "target", "driver"),
    [
        ("quickstart", "nvptx", "old"),
        ("quickstart", "spir64_gen", "new"),
        *(
            pytest.param("library", target, driver, marks=pytest.mark.long)
            for target in ("nvptx", "amdgcn", "spir64_gen", "spir64")
            for driver in ("old", "new")
        ),
    ],
)
def test_exact_outputs_are_those_of_the_plain_commands(workspace, example, target, driver):
    workspace.copy(f"configs/{example}")
    cell = workspace.build("--exact", "--targets", target, "--drivers", driver).cell
    binaries = [Path(file) for file in cell["outputs"] if not file.endswith(".a")]
    ours = [file.read_bytes() for file in binaries]
    assert workspace.run_plainly(cell)
    different = [f.name for f, mine in zip(binaries, ours, strict=True) if f.read_bytes() != mine]
    assert not different

"""From a matrix and options to cells."""

import pytest

from offloadkit import Matrix, Project
from offloadkit.config import Overrides, expand
from offloadkit.errors import UsageError

MATH = {"math": {"precise": [], "fast": ["-ffast-math"]}}


def cells(matrix=None, **options):
    return expand(Project(matrix), Overrides(**options))


def ids(matrix=None, **options):
    return [cell.id for cell in cells(matrix, **options)]


def test_the_default_is_three_vendors_in_release_under_the_compilers_driver(toolchain):
    assert ids() == [
        f"{device}-release-{toolchain.default_driver}"
        for device in ("nvptx-sm_90", "amdgcn-gfx90a", "spir64_gen-pvc")
    ]


def test_axes_are_those_of_the_json_format():
    (cell,) = cells(Matrix(["amdgcn:gfx900"], drivers=["old"]))
    assert cell.axes == {
        "target": "amdgcn",
        "arch": "gfx900",
        "mode": "release",
        "driver": "old",
        "codegen": "aot",
    }


def test_ids_hold_no_character_that_paths_or_search_lists_mind():
    matrix = Matrix(["amdgcn:gfx90a:xnack+", "spir64_gen:pvc/dg2"], drivers=["new"])
    assert ids(matrix) == ["amdgcn-gfx90a-xnack+-release-new", "spir64_gen-pvc+dg2-release-new"]


def test_repeats_and_letter_case_make_no_more_cells():
    matrix = Matrix(["nvptx", "NVPTX:sm_90"], modes=["Debug", "debug"], drivers=["OLD"])
    assert ids(matrix) == ["nvptx-sm_90-debug-old"]


@pytest.mark.parametrize(
    ("option", "archs"),
    [("nvptx", ["sm_70", "sm_80"]), ("nvidia_gpu_sm_90", ["sm_90"]), ("amdgcn", ["gfx90a"])],
)
def test_a_target_without_an_arch_narrows_and_one_with_an_arch_overrides(option, archs):
    matrix = Matrix(["nvptx:sm_70", "nvptx:sm_80", "spir64"])
    assert [cell.arch for cell in cells(matrix, targets=[option])] == archs


def test_jit_merges_intel_archs_and_marks_what_cannot_exist():
    matrix = Matrix(["spir64_gen:pvc", "spir64_gen:dg2", "amdgcn"], drivers=["old"])
    intel, amd = cells(matrix, codegen=["jit"])
    assert (intel.id, intel.codegen, intel.unsupported) == ("spir64-release-old", "jit", None)
    assert amd.id == "amdgcn-gfx90a-release-old-jit"
    assert "ahead of time" in amd.unsupported


def test_a_fat_cell_matches_each_of_its_targets():
    (cell,) = cells(Matrix(["nvptx", "amdgcn:gfx90a:xnack+"], drivers=["old"]), fat=True)
    assert (cell.id, cell.target) == ("fat-release-old", "nvptx,amdgcn")
    assert cell.matches(target="nvptx")
    assert cell.matches(target="amdgcn:gfx90a", arch="gfx90a:xnack+")
    assert not cell.matches(target="nvptx:sm_80")


def test_user_axes_bring_their_flags_and_keep_their_ids_when_narrowed():
    matrix = Matrix(["spir64"], drivers=["old"], axes=MATH | {"block": [32, 64]})
    (cell,) = cells(matrix, axes={"math": ["FAST"], "block": ["64"]})
    assert cell.id == ids(matrix)[-1] == "spir64-release-old-math_fast-block_64"
    assert cell.flags == ("-O2", "-DNDEBUG", "-ffast-math")
    assert cell["block"] == "64"


def test_only_an_axis_without_flags_takes_a_new_value():
    matrix = Matrix(["spir64"], axes=MATH | {"block": [32]})
    assert {cell["block"] for cell in cells(matrix, axes={"block": ["128"]})} == {"128"}
    with pytest.raises(UsageError, match="did you mean 'fast'"):
        cells(matrix, axes={"math": ["fats"]})


def test_several_toolchains_make_an_axis_even_when_narrowed(toolchain, tmp_path):
    other = tmp_path / "icpx"
    other.symlink_to(toolchain.compiler)
    matrix = Matrix(["spir64"], drivers=["old"], toolchains=[toolchain.compiler, other])
    first, second = cells(matrix)
    assert first.axes["toolchain"] != second.axes["toolchain"]
    assert [cell.matches(toolchain=str(other)) for cell in (first, second)] == [False, True]
    assert ids(matrix, toolchains=[str(other)]) == [second.id]


def test_an_exclusion_needs_all_its_axes_and_any_of_their_values():
    project = Project(Matrix(modes=["debug", "release"], drivers=["old"]))
    project.exclude(target=["nvptx", "amdgcn"], mode="debug")
    debug = [cell.target for cell in expand(project, Overrides()) if cell.mode == "debug"]
    assert debug == ["spir64_gen"]
    with pytest.raises(UsageError, match="excludes every cell"):
        expand(project, Overrides(targets=["nvptx"], modes=["debug"]))


def test_a_matrix_past_the_limit_is_refused_before_it_is_expanded():
    with pytest.raises(UsageError, match="3,000,000,000 cells, and the limit is 10,000"):
        cells(Matrix(axes=dict.fromkeys("abc", range(1000))))

"""Selecting cells by id, and dividing them among machines."""

import pytest

from offloadkit import Matrix, Project
from offloadkit.build.shards import make_shards
from offloadkit.cli.matrix_options import selected_cells
from offloadkit.config import Overrides, expand
from offloadkit.errors import UsageError


def cells_of(*targets, portable=True, **axes):
    return expand(Project(Matrix(targets, **axes)), Overrides(), portable=portable)


def ids(cells):
    return [cell.id for cell in cells]


TWELVE = cells_of(
    "nvptx", "amdgcn", "spir64_gen", modes=["debug", "release"], drivers=["old", "new"]
)


@pytest.mark.parametrize("count", [1, 2, 4, 6, 7, 9999])
def test_each_cell_is_in_one_shard_and_beside_its_twin_under_the_other_driver(count):
    shards = [ids(shard) for shard in make_shards(TWELVE, count)]
    assert len(shards) == min(count, 6)
    assert sorted(name for shard in shards for name in shard) == sorted(ids(TWELVE))
    assert all(name.replace("-old", "-new") in shard for shard in shards for name in shard)
    assert max(map(len, shards)) - min(map(len, shards)) <= 2


def test_recorded_times_give_a_slow_pair_a_shard_of_its_own():
    seconds = dict.fromkeys(ids(TWELVE), 10) | {"spir64_gen-pvc-debug-old": 90}
    fast, slow = make_shards(TWELVE, 2, seconds)
    assert ids(slow) == ["spir64_gen-pvc-debug-old", "spir64_gen-pvc-debug-new"]
    assert len(fast) == 10


def test_a_cell_without_a_time_counts_as_a_usual_one():
    seconds = {"nvptx-sm_90-debug-old": 600, "nvptx-sm_90-debug-new": 0, "gone": 1}
    assert [len(shard) for shard in make_shards(TWELVE, 3, seconds)] == [4, 4, 4]


def test_no_shard_is_made_of_cells_that_cannot_exist():
    cells = cells_of("amdgcn", "spir64", codegen=["jit"])
    assert make_shards(cells, 2) == [cells]


def test_portable_ids_select_the_same_cells_once_the_compilers_are_there(toolchain, tmp_path):
    axes = {"toolchains": ["dpcpp", tmp_path / "icpx"]}
    planned = ids(cells_of("spir64", **axes))
    assert planned == ["spir64-release-default-dpcpp", "spir64-release-default-toolchain2"]

    (tmp_path / "icpx").symlink_to(toolchain.compiler)
    cells = cells_of("spir64", portable=False, **axes)
    assert [selected_cells(cells, [name]) for name in planned] == [[cell] for cell in cells]
    assert cells[0].id == f"spir64-release-{toolchain.default_driver}-{toolchain.name}"


def test_a_selection_keeps_the_order_of_the_matrix_and_ignores_case_and_repeats():
    first, last = TWELVE[0], TWELVE[-1]
    assert selected_cells(TWELVE, [last.id, first.id.upper(), last.id]) == [first, last]


def test_an_unknown_id_is_refused_with_the_nearest():
    with pytest.raises(UsageError, match="did you mean 'nvptx-sm_90-debug-old'"):
        selected_cells(TWELVE, ["nvptx-sm90-debug-old"])

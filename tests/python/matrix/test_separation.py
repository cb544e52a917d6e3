import itertools

import pytest

from offloadkit.build.separation import separate

TARGETS = [("nvptx", "sm_80"), ("nvptx", "sm_90"), ("amdgcn", "gfx90a"), ("spir64", None)]
CELLS = [
    {"target": target, "arch": arch, "mode": mode, "driver": driver, "math": math}
    for (target, arch), mode, driver, math in itertools.product(
        TARGETS, ["debug", "release", "relwithdebinfo"], ["old", "new"], ["fast", "precise"]
    )
]


def condition(fails):
    return separate([*filter(fails, CELLS)], [*itertools.filterfalse(fails, CELLS)])


@pytest.mark.parametrize(
    "allowed",
    [
        {"target": ["nvptx"], "mode": ["debug"], "driver": ["new"]},
        {"target": ["nvptx"]},
        {"target": ["spir64"]},
        {"arch": ["sm_80"], "math": ["fast"]},
        {"mode": ["debug", "relwithdebinfo"]},
    ],
)
def test_the_condition_that_picked_the_cells_is_found_again(allowed):
    assert condition(lambda cell: all(cell[axis] in allowed[axis] for axis in allowed)) == allowed


def test_no_condition_is_given_where_none_separates():
    assert condition(lambda cell: cell["mode"] == "debug" or cell["driver"] == "new") is None


def test_no_condition_is_given_where_nothing_passed():
    assert condition(lambda _: True) is None


def test_an_axis_is_left_out_if_no_passing_cell_needs_it():
    assert separate(CELLS[:1], [CELLS[1], CELLS[-1]]) == {"math": ["fast"]}

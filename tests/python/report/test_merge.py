"""What is missing, which of two results counts, and what has changed since a baseline."""

import pytest

A, B = "nvptx-debug-old", "amdgcn-debug-old"


def test_a_shard_that_never_arrived_is_missing_unless_only_a_part_is_asked_for(desk):
    desk.write("a.json", [desk.cell(A)], [B, A])
    outcome = desk.report("a.json")
    assert (outcome.status, [*outcome.statuses.items()]) == (1, [(B, "missing"), (A, "passed")])
    assert outcome.document["as_expected"] is False
    outcome = desk.report("a.json", "--partial")
    assert (outcome.status, outcome.statuses) == (0, {A: "passed"})


def test_a_cell_that_its_own_shard_lacks_is_missing_even_in_a_part(desk):
    desk.write("a.json", [desk.cell(A)], [A, B], taken=[A, B])
    assert desk.report("a.json", "--partial").statuses == {A: "passed", B: "missing"}


def test_neither_a_build_nor_another_suite_stands_in_for_tests(desk):
    desk.write("all/build.json", [desk.cell(A), desk.cell(B)])
    desk.write("all/unit.json", [desk.test("u", A), desk.test("v", A)], [A, B])
    desk.write("all/other.json", [desk.test("o", A), desk.test("o", B)])
    statuses = desk.report("all").statuses
    assert [key for key, status in statuses.items() if status == "missing"] == [("u", B), ("v", B)]


def test_a_test_that_its_shard_excluded_or_ran_under_other_targets_is_not_missing(desk):
    desk.write("all/a.json", [desk.test(name, A) for name in ("both", "excluded")], [A, B])
    desk.write("all/b.json", [desk.test("both", "fat-debug-old")], [A, B], taken=[B])
    assert desk.report("all").status == 0


def test_projects_on_one_matrix_stay_apart(desk):
    desk.write("all/app.json", [desk.cell(A), desk.cell(B, "failed")], project="app")
    desk.write("all/lib.json", [desk.cell(A)], [A, B], project="lib")
    outcome = desk.report("all")
    assert [(c["project"], c["status"]) for c in outcome.document["cells"] if c["id"] == B] == [
        ("app", "failed"),
        ("lib", "missing"),
    ]


def test_results_of_different_matrices_are_joined_and_nothing_is_missing(desk):
    fast = desk.cell("amdgcn-release-new", "failed")
    fast["axes"] |= {"math": "fast"}
    desk.write("all/a.json", [desk.cell(A)])
    desk.write("all/b.json", [fast])
    outcome = desk.report("all")
    assert outcome.statuses == {A: "passed", "amdgcn-release-new": "failed"}
    assert "amdgcn math=fast             failed" in outcome.text


@pytest.mark.parametrize(
    ("one", "other", "counts", "noted"),
    [
        ("passed", "failed", "failed", True),
        ("xfailed", "xpassed", "xpassed", True),
        ("failed", "failed", "failed", False),
        ("built", "passed", "passed", False),
        ("built", "failed", "failed", False),
        ("unsupported", "built", "built", False),
    ],
)
def test_of_two_results_the_worse_or_the_further_counts(desk, one, other, counts, noted):
    files = [desk.write(f"{n}.json", [desk.test("t", A, s)]) for n, s in enumerate((one, other))]
    for order in (files, files[::-1]):
        outcome = desk.report(*order)
        assert [test["status"] for test in outcome.document["tests"]] == [counts]
        assert ("in 1.json, which counts" in outcome.text) == noted


def test_a_merged_result_still_fails_until_the_late_shard_joins_it(desk):
    desk.write("early/build.json", [desk.cell(A)], [A, B], project="app")
    desk.write("early/test.json", [desk.test("t", A)], [A, B])
    desk.write("late/build.json", [desk.cell(B)], [A, B], project="app")
    desk.write("late/test.json", [desk.test("t", B)], [A, B])
    desk.report("early", "--json", "merged.json")
    assert desk.report("merged.json") == desk.report("early")
    assert desk.report("merged.json", "late/build.json").status == 1
    assert desk.report("merged.json", "late").status == 0


@pytest.mark.parametrize(
    ("status", "exit_status"),
    [
        ("passed", 0),
        ("built", 0),
        ("xfailed", 0),
        ("xpassed", 1),
        ("failed", 1),
        ("unsupported", 1),
    ],
)
def test_the_exit_status_is_that_of_the_run(desk, status, exit_status):
    desk.write("r.json", [desk.test("t", A, status), desk.test("u", A, "unsupported")])
    assert desk.report("r.json").status == exit_status


def changes(desk, before, after, *options, **fields):
    desk.write("old.json", before)
    desk.write("new.json", after, **fields)
    return desk.report("new.json", "--baseline", "old.json", *options).document["changes"]


def test_a_failure_is_fixed_only_if_what_failed_has_run_again(desk):
    compiling = {"failure": desk.failure(stage="device-compile")}
    running = {"failure": desk.failure(kind="runtime")}
    cases = {
        "broken": (("passed", {}), "failed", "newly failing"),
        "added": (None, "failed", "newly failing"),
        "still": (("failed", {}), "failed", None),
        "otherwise": (("failed", {"failure": desk.failure("bb")}), "failed", "failing differently"),
        "cured": (("failed", {}), "passed", "fixed"),
        "cured upstream": (("xfailed", {}), "xpassed", "fixed"),
        "compiles": (("failed", compiling), "built", "fixed"),
        "only compiles": (("failed", running), "built", "no longer run"),
        "excused": (("failed", {}), "xfailed", None),
        "turned off": (("failed", {}), "unsupported", "no longer run"),
        "deleted": (("failed", {}), None, "no longer run"),
        "lost": (("failed", {}), "missing", None),
    }
    before = [desk.test(name, A, old[0], **old[1]) for name, (old, _, _) in cases.items() if old]
    after = [desk.test(name, A, new) for name, (_, new, _) in cases.items() if new]
    found = {
        change["name"]: change["change"] for change in changes(desk, before, after)["verdicts"]
    }
    assert found == {name: turn for name, (_, _, turn) in cases.items() if turn}


def test_a_shard_is_compared_only_in_its_own_cells_and_under_its_projects_new_name(desk):
    before, after = [desk.cell(A, "failed"), desk.cell(B)], [desk.cell(A)]
    found = changes(desk, before, after, "--partial", matrix=[A, B], project="app, more")
    assert [(change["cell"], change["change"]) for change in found["verdicts"]] == [(A, "fixed")]


def test_growth_is_found_however_kernels_are_split_among_images(desk):
    def image(size, **kernels):
        kind = {"target": "nvptx", "arch": "sm_90", "codegen": "aot", "format": "cubin"}
        listed = [{"name": name, "demangled": name, **uses} for name, uses in kernels.items()]
        return kind | {"binary": "app", "size": size, "digest": str(size), "kernels": listed}

    def grown(*images):
        old = image(1000, a={"registers": 8, "stack": 0}, b={"registers": 40}, c={})
        found = changes(desk, [desk.cell(A, images=[old])], [desk.cell(A, images=images)])
        return [(g["kernel"], g["resource"], g["before"], g["after"]) for g in found["growths"]]

    assert grown(
        image(700, b={"registers": 32}, c={"registers": 9}, d={"registers": 99}),
        image(500, a={"registers": 9, "stack": 16}),
    ) == [("a", "stack", 0, 16), ("a", "registers", 8, 9), (None, "size", 1000, 1200)]
    assert grown(image(1009, a={"registers": 8, "stack": 0})) == []

"""`offloadkit matrix`, on a runner that has no compiler yet."""

import json
import shlex

import pytest

CONFIG = "from offloadkit import Matrix, Project\nproject = Project(Matrix({}))\n"


@pytest.fixture
def matrix(github, no_compilers):
    return lambda words: github.shell(f"offloadkit matrix {words}", **no_compilers)


@pytest.fixture
def jobs(matrix):
    def jobs(words=""):
        done = matrix(f"--github {words}")
        assert done.ok, done.log
        return json.loads(done.stdout)["include"]

    return jobs


def cells_of(job):
    return shlex.split(job["args"])[1].split(",")


def test_each_cell_gets_a_job_with_only_the_toolchains_that_it_needs(jobs):
    assert [(job["name"], job["toolchains"]) for job in jobs()] == [
        ("nvptx-sm_90-release-default", "dpcpp cuda-toolkit"),
        ("amdgcn-gfx90a-release-default", "dpcpp rocm"),
        ("spir64_gen-pvc-release-default", "dpcpp ocloc"),
    ]


def test_a_named_release_is_installed_and_a_compiler_of_ones_own_is_not(jobs):
    listed = jobs("--targets nvptx --toolchain dpcpp-2025.2.0,./llvm/bin/clang++")
    assert [job["toolchains"] for job in listed] == ["dpcpp-2025.2.0 cuda-toolkit", "cuda-toolkit"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("a.cu", ["clang cuda-toolkit"]),
        ("a.hip", ["clang hip-runtime rocm"]),
        ("--cmake app --language cuda", ["clang cuda-toolkit"]),
        ("tests", ["clang cuda-toolkit"] * 2),
    ],
)
def test_sources_bring_their_language_and_only_tests_keep_the_config(github, jobs, words, expected):
    github.write({"offloadfile.py": CONFIG.format('modes=["debug", "release"]')})
    github.write({"a.cu": "", "a.hip": "", "tests/a.cu": "", "app/CMakeLists.txt": ""})
    assert [job["toolchains"] for job in jobs(words)] == expected


def test_the_jobs_commands_build_the_whole_matrix_through_a_shell(github, jobs, toolchain):
    source = 'static_assert(sizeof(WORDS) == sizeof("$(touch x) `y` ; \'"));'
    github.write({"my project/it's.cpp": source})
    define = shlex.quote('-DWORDS="$(touch x) `y` ; \'"')
    options = "--targets nvptx:sm_80,amdgcn:gfx90a:xnack+ --shared"
    built = []
    for job in jobs(f"""-C 'my project' "it's.cpp" {options} --json jobs.json -- {define}"""):
        done = github.shell(f"offloadkit build --json - {job['args']}")
        assert done.ok, done.log
        result = json.loads(done.stdout)
        built += [cell["id"] for cell in result["cells"]]
    assert built == result["matrix"]
    assert built[0] == f"nvptx-sm_80-release-{toolchain.default_driver}"
    listed = json.loads((github.workspace / "jobs.json").read_text())["jobs"]
    assert [len(job["cells"]) for job in listed] == [1, 1]


def test_shards_are_balanced_by_a_result_that_has_the_full_ids(github, jobs):
    options = "--targets nvptx,amdgcn,spir64 --modes debug,release --shards 2"
    assert [len(cells_of(job)) for job in jobs(options)] == [3, 3]

    github.shell(f"offloadkit matrix {options} --drivers old --json cells.json")
    cells = json.loads((github.workspace / "cells.json").read_text())["cells"]
    for cell in cells:
        cell |= {"status": "passed", "seconds": 60 if "amdgcn-gfx90a-debug" in cell["id"] else 5}
    github.write({"earlier/result.json": json.dumps({"schema": 1, "cells": cells})})
    fast, slow = jobs(f"{options} --times earlier")
    assert (slow["name"], cells_of(slow)) == ("shard 2 of 2", ["amdgcn-gfx90a-debug-default"])
    assert "earlier" not in fast["args"]

    (github.workspace / "build").mkdir()
    (github.workspace / "earlier/result.json").rename(
        github.workspace / "build/offloadkit-result.json"
    )
    assert jobs(options) == [fast, slow]


def test_times_that_cannot_be_read_cost_only_a_warning(matrix):
    done = matrix("--shards 2 --times gone.json")
    assert done.ok
    assert "--times: gone.json does not exist" in done.log
    assert done.stdout.splitlines()[::3] == ["shard 1 of 2", "shard 2 of 2"]


def test_more_jobs_than_github_allows_is_an_error_that_names_the_cure(github, matrix, jobs):
    github.write({"offloadfile.py": CONFIG.format('["spir64"], axes={"n": list(range(257))}')})
    done = matrix("--github")
    assert not done.ok
    assert "257 jobs, and GitHub allows 256; give --shards" in done.log
    assert len(jobs("--shards 256")) == 256


@pytest.mark.parametrize(("shards", "cure"), [(1, "give more --shards"), (50, "narrow the matrix")])
def test_jobs_too_long_to_hand_on_are_refused(github, matrix, shards, cure):
    axes = '["spir64"], axes={"n" * 100: list(range(5000))}'
    github.write({"offloadfile.py": CONFIG.format(axes)})
    assert cure in matrix(f"--github --shards {shards}").log


def test_a_cell_that_cannot_exist_joins_another_job(jobs, matrix):
    (job,) = jobs("--targets amdgcn,spir64 --codegen jit")
    assert cells_of(job) == ["spir64-release-default", "amdgcn-gfx90a-release-default-jit"]
    assert job["toolchains"] == "dpcpp"
    assert "every cell is unsupported" in matrix("--github --targets amdgcn --codegen jit").log


def test_an_exclusion_by_driver_needs_the_drivers_named(github, matrix, jobs):
    github.write({"offloadfile.py": CONFIG.format("") + 'project.exclude(driver="old")'})
    assert "name the drivers" in matrix("--github").log
    assert len(jobs("--drivers old,new")) == 3


def test_what_a_config_prints_stays_out_of_the_matrix(github, jobs):
    github.write({"offloadfile.py": CONFIG.format("") + "import os; print(1); os.system('echo 2')"})
    assert len(jobs()) == 3

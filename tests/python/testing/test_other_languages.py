"""lit tests in CUDA and HIP."""

import shutil
from pathlib import Path

import pytest

from offloadkit.config import Matrix, Overrides, Project, expand
from offloadkit.testing import devices

KERNEL = "__global__ void scale(int *values) { *values *= 1234; }\nint main() {}\n"
BUILD_AND_RUN = f"// RUN: %{{build}} -Werror -o %t.out\n// RUN: %{{run}} %t.out\n{KERNEL}"


def test_each_test_is_built_in_its_own_language(folder, bare_gpu):
    sycl = f"// RUN: %{{build}} -c -o %t.o\n// a sycl::queue would do\n{folder.kernel}"
    folder.write({"t/a.cu": BUILD_AND_RUN, "t/b.hip": BUILD_AND_RUN, "t/c.cpp": sycl})
    outcome = folder.test("t", "--build-only", "--", *bare_gpu, targets="nvptx")
    assert outcome.statuses == {"t/a.cu": "built", "t/b.hip": "unsupported", "t/c.cpp": "built"}


@pytest.mark.parametrize(
    ("name", "view", "check"),
    [
        ("a.cu", "ptx", "mul.lo.s32 {{.*}} 1234"),
        ("a.cu", "device-ir", "mul nsw i32 {{.*}} 1234"),
        ("a.hip", "amdgcn", "s_mulk_i32 {{.*}} 0x4d2"),
    ],
)
def test_views_show_their_stages(folder, bare_gpu, name, view, check):
    folder.write(
        {name: f"// RUN: %{{show:{view}}} -O2 | FileCheck %s\n// CHECK: {check}\n{KERNEL}"}
    )
    drivers = ["--drivers", "old,new", "--build-only"]
    outcome = folder.test(name, *drivers, "--", *bare_gpu, targets=None)
    assert [*outcome.by_cell.values()] == ["built", "built"]


def test_what_was_built_runs_on_a_machine_without_the_compiler(folder, bare_gpu, monkeypatch):
    folder.write({"a.hip": BUILD_AND_RUN, "bin/amdgpu-arch": "#!/bin/sh\necho gfx90a\n"})
    (folder.path / "bin/amdgpu-arch").chmod(0o755)
    built = folder.test("a.hip", "--build-only", "--", *bare_gpu, targets=None)
    launcher = Path(shutil.which("offloadkit-launch"))
    for program in (launcher, Path(shutil.which("env"))):
        (folder.path / "bin" / program.name).symlink_to(program)
    monkeypatch.setenv("PATH", str(folder.path / "bin"))
    monkeypatch.setenv("OFFLOADKIT_TOOLCHAIN_DIR", str(folder.path / "none"))
    ran = folder.test("a.hip", "--run-only", targets=None)
    assert ran.by_cell == dict.fromkeys(built.by_cell, "passed")


@pytest.mark.parametrize(
    ("gpu", "codegen", "runs"),
    [
        ("sm_86", "aot", True),
        ("sm_90", "aot", False),
        ("sm_90", "jit", True),
        ("sm_75", "jit", False),
    ],
)
def test_machine_code_runs_within_its_generation_and_ptx_on_any_later(gpu, codegen, runs):
    project = Project(Matrix(["nvptx:sm_80"], codegen=[codegen]), language="cuda")
    (cell,) = expand(project, Overrides())
    assert bool(devices.suited([devices.assume(gpu)], cell)) == runs

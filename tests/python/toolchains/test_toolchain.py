"""Finding compilers and vendors' parts, and the flags that come of them, on the real DPC++."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from offloadkit.cli import main
from offloadkit.errors import UsageError
from offloadkit.toolchains import MissingPart, Unsupported, find_toolchain, parse_target
from offloadkit.toolchains.compiler import TRIAL_KERNEL
from offloadkit.toolchains.intel import OCLOC
from offloadkit.toolchains.nvidia import CUDA


def invocation(toolchain, targets, driver=None):
    return toolchain.invocation([parse_target(text) for text in targets.split(",")], driver)


def by_hand(toolchain, call, *arguments):
    argv = [toolchain.compiler, *call.link_flags, "-O2", TRIAL_KERNEL, *arguments]
    return subprocess.run(argv, env={**os.environ, **call.env}, capture_output=True, text=True)


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def put_on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


def install_nothing(monkeypatch, tmp_path):
    monkeypatch.setenv("OFFLOADKIT_TOOLCHAIN_DIR", str(tmp_path / "nothing"))


@pytest.fixture
def cuda_13(tmp_path):
    """The installed CUDA with a fatbinary that answers as release 13 does."""
    real, copy = CUDA.installed(), tmp_path / "cuda-13"
    script(copy / "bin/fatbinary", "echo \"fatbinary fatal : Unknown option '-image'\" >&2; exit 1")
    for name in ("bin/ptxas", "include", "lib", "nvvm", "targets"):
        (copy / name).symlink_to(real / name)
    return copy


@pytest.mark.parametrize("driver", ["old", "new"])
def test_a_fat_binary_builds_by_hand_and_starts_in_a_bare_environment(toolchain, tmp_path, driver):
    targets = "nvptx:sm_80,amdgcn:gfx90a:xnack+/gfx942,spir64_gen,spir64_x86_64,nvptx:sm_90"
    built = by_hand(toolchain, invocation(toolchain, targets, driver), "-o", tmp_path / "fat")
    assert built.returncode == 0, built.stderr
    contents = (tmp_path / "fat").read_bytes()
    for mark in (".target sm_80", ".target sm_90", "amdhsa--gfx90a:xnack+", "amdhsa--gfx942"):
        assert mark.encode() in contents
    assert b".ze_info" in contents
    assert subprocess.run([tmp_path / "fat"], env={}).returncode == 0


def test_each_target_of_a_fat_binary_is_planned_with_its_own_libspirv(toolchain):
    plan = by_hand(toolchain, invocation(toolchain, "nvptx,amdgcn"), "-###").stderr
    uses = re.findall(r'"-triple" "([^"]*)".*"([^"]*libspirv[^"]*)"', plan)
    assert {triple for triple, _ in uses} == {"nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa"}
    assert all(triple in path and Path(path).exists() for triple, path in uses)


@pytest.mark.parametrize(
    ("name", "target", "words"),
    [
        ("rocm-path", "amdgcn", "cannot find ROCm device library"),
        ("opencl-aot-path", "spir64_x86_64", "Unable to find 'opencl-aot'"),
    ],
)
def test_turning_a_workaround_off_shows_the_fault(toolchain, monkeypatch, name, target, words):
    assert name in [each.name for each in invocation(toolchain, target, "new").workarounds]
    monkeypatch.setenv("OFFLOADKIT_NO_WORKAROUNDS", name)
    assert (
        words in by_hand(toolchain, invocation(toolchain, target, "new"), "-o", os.devnull).stderr
    )


def test_a_misspelt_workaround_is_refused(toolchain, monkeypatch):
    monkeypatch.setenv("OFFLOADKIT_NO_WORKAROUNDS", "rocm")
    with pytest.raises(UsageError, match="rocm-path"):
        invocation(toolchain, "spir64")


def test_two_instruction_sets_for_the_cpu_are_unsupported(toolchain):
    with pytest.raises(Unsupported, match="one instruction set"):
        invocation(toolchain, "spir64_x86_64:avx/avx2")


def test_drivers_are_probed(toolchain, tmp_path):
    assert (toolchain.default_driver, toolchain.drivers) == ("old", ("old", "new"))
    body = f'case "$*" in *--no-offload-new*) exit 1;; esac\nexec "{toolchain.compiler}" '
    new_only = find_toolchain(script(tmp_path / "clang++", body + '--offload-new-driver "$@"'))
    assert (new_only.default_driver, new_only.drivers) == ("new", ("new",))
    with pytest.raises(Unsupported, match="no old offload driver"):
        invocation(new_only, "spir64", "old")


def test_a_toolchain_is_named_by_name_compiler_or_folder(toolchain, monkeypatch):
    folder = toolchain.compiler.parent.parent
    for name in (toolchain.name.upper(), "dpcpp", toolchain.compiler, folder, folder / "bin"):
        assert find_toolchain(name).compiler == toolchain.compiler
    monkeypatch.setenv("OFFLOADKIT_TOOLCHAIN", "dpcpp-1.2.3")
    with pytest.raises(UsageError, match=r"toolchain install dpcpp-1\.2\.3"):
        find_toolchain(None)


def test_the_users_oneapi_is_found_and_listed(toolchain, tmp_path, monkeypatch, capsys):
    install_nothing(monkeypatch, tmp_path)
    icpx = script(
        tmp_path / "one API/compiler/2025.3/bin/icpx", f'exec "{toolchain.compiler}" "$@"'
    )
    monkeypatch.setenv("ONEAPI_ROOT", str(tmp_path / "one API"))
    found = find_toolchain(None)
    assert found.compiler == icpx
    assert find_toolchain(found.name) == found
    assert main(["toolchain", "list"]) == 0
    assert re.search(f"{found.name} +{re.escape(str(icpx))}", capsys.readouterr().out)


def test_a_compiler_without_sycl_is_refused_with_its_own_words(tmp_path):
    compiler = script(tmp_path / "c++", "echo 'unrecognized option -fsycl' >&2; exit 1")
    with pytest.raises(UsageError, match=r"does not compile SYCL.*unrecognized option"):
        invocation(find_toolchain(compiler), "spir64")


def test_a_cuda_that_breaks_the_compiler_is_never_picked(toolchain, cuda_13, tmp_path, monkeypatch):
    install_nothing(monkeypatch, tmp_path)
    monkeypatch.setattr(type(CUDA), "found", lambda _: [cuda_13])
    with pytest.raises(MissingPart, match=r"cuda-13 is CUDA 13.*toolchain install cuda"):
        invocation(toolchain, "nvptx")


def test_the_first_cuda_that_works_is_used(toolchain, cuda_13, tmp_path, monkeypatch):
    working = CUDA.installed()
    install_nothing(monkeypatch, tmp_path)
    monkeypatch.setenv("CUDA_PATH", str(cuda_13))
    monkeypatch.setenv("CUDA_HOME", str(working))
    assert f"--cuda-path={working}" in invocation(toolchain, "nvptx").compile_flags


def test_a_named_cuda_is_used_and_the_doctor_says_what_is_wrong_with_it(
    cuda_13, monkeypatch, capsys
):
    monkeypatch.setenv("OFFLOADKIT_CUDA", str(cuda_13))
    assert main(["doctor", "--targets", "nvptx", "--drivers", "old"]) == 1
    report = capsys.readouterr().out
    assert re.search(r"nvptx:sm_90 +fails", report)
    assert "old driver: fatbinary fatal" in report
    assert f"cure: {cuda_13} is CUDA 13" in report
    assert "libspirv-path: " in report


def test_the_doctor_runs_what_it_can_and_names_what_is_missing(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OFFLOADKIT_ROCM", str(tmp_path))
    assert main(["doctor", "--targets", "spir64, amdgcn", "--drivers", "old"]) == 1
    report = capsys.readouterr().out
    assert re.search(r"spir64 +builds, runs\n +amdgcn:gfx90a +missing", report)
    assert "which holds no ROCm; run `offloadkit toolchain install rocm`" in report
    assert main(["doctor", "--targets", "spir64", "--drivers", "old"]) == 0


def test_the_users_ocloc_comes_first_only_if_it_works(toolchain, tmp_path, monkeypatch):
    installed = OCLOC.installed()
    put_on_path(monkeypatch, script(tmp_path / "broken/ocloc", "exit 226").parent)
    assert invocation(toolchain, "spir64_gen").env["PATH"].startswith(str(installed.parent))
    put_on_path(monkeypatch, script(tmp_path / "good/ocloc", f'exec "{installed}" "$@"').parent)
    assert invocation(toolchain, "spir64_gen").env == {}

import os
import subprocess

import pytest

from offloadkit.debug import reader
from offloadkit.debug.images import inspect
from offloadkit.debug.missing_images import Request, find_missing
from offloadkit.toolchains import intel_archs, parse_target

ALL_TARGETS = "nvptx amdgcn spir64_gen spir64 spir64_x86_64"


def request(binary, targets, codegen=None):
    return Request(binary, tuple(map(parse_target, targets.split())), codegen)


def missing(*arguments):
    return [(image.target, image.arch) for image in find_missing([request(*arguments)])]


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        (ALL_TARGETS, []),
        ("nvptx:sm_90/sm_80", [("nvptx", "sm_80")]),
        ("amdgcn:gfx90a:xnack+/gfx900", [("amdgcn", "gfx900")]),
        (
            "spir64_gen:pvc-xt-c0/12.60.7/dg2/bmg_g21",
            [("spir64_gen", a) for a in ("dg2", "bmg_g21")],
        ),
        ("spir64_gen:xe-hpc/0x0bd5", []),
    ],
)
def test_each_requested_arch_needs_an_image(sycl, targets, expected):
    assert missing(sycl(ALL_TARGETS, driver="old"), targets) == expected


def test_spirv_is_no_image_for_an_aot_request(sycl):
    binary = sycl("spir64")
    assert missing(binary, "spir64_gen:pvc", "jit") == []
    [image] = find_missing([request(binary, "spir64_gen:pvc")])
    assert image.message == (
        "the binary has kernels but no AOT image for spir64_gen:pvc; it holds spir64 jit spirv"
    )


def test_a_feature_that_is_set_the_other_way_is_missing(clang_object):
    binary = clang_object("hip", "--offload-arch=gfx90a:xnack+")
    assert missing(binary, "amdgcn:gfx90a/gfx90a:xnack+/gfx90a:xnack-") == [
        ("amdgcn", "gfx90a:xnack-")
    ]


def test_a_program_whose_device_code_was_dropped_at_the_link_is_missing_it(
    sycl, toolchain, tmp_path
):
    program, compiled = tmp_path / "app", sycl("amdgcn spir64", "-c", driver="old")
    subprocess.run([toolchain.compiler, compiled, "-o", program], check=True)
    assert inspect(program) == ()
    assert missing(program, "spir64") == [("spir64", None)]


def test_a_binary_without_kernels_misses_nothing(sycl):
    binary = sycl("spir64_gen", source="int main() {}")
    assert [image.kernels for image in inspect(binary)] == [()]
    assert missing(binary, ALL_TARGETS) == []


def test_bitcode_of_an_unknown_arch_may_become_any(sycl):
    assert missing(sycl("spir64_gen", "-c"), "spir64_gen:dg2 nvptx") == [("nvptx", "sm_90")]


def test_what_cannot_be_read_is_never_missing(sycl, tmp_path):
    whole = sycl(ALL_TARGETS, driver="old").read_bytes()
    (tmp_path / "cut").write_bytes(whole[:-100])
    (tmp_path / "new").write_bytes(whole.replace(b"\x50\xed\x55\xba\x01", b"\x50\xed\x55\xba\x09"))
    assert {i.not_checked for i in inspect(tmp_path / "new") if i.target == "nvptx"} == {
        "CUDA fat binary of version 9"
    }
    assert missing(tmp_path / "cut", "nvptx:sm_80") == []
    assert missing(tmp_path / "new", "nvptx:sm_80 amdgcn:gfx900") == [("amdgcn", "gfx900")]


def test_a_sound_matrix_takes_one_process_and_reads_no_kernels(sycl, monkeypatch):
    binaries = [sycl(ALL_TARGETS, driver=driver) for driver in ("old", "new")]
    commands, run = [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda argv, **options: commands.append(argv) or run(argv, **options)
    )
    assert find_missing([request(binary, ALL_TARGETS) for binary in binaries]) == []
    assert commands == [[reader.PROGRAM, "archs", *binaries]]


def test_the_names_of_intel_gpus_agree_with_ocloc(toolchain):
    environment = {**os.environ, **toolchain.invocation([parse_target("spir64_gen")]).env}
    # These stand only in front of a stepping.
    steppings = {"pvc-xl": "pvc-xl-a0", "pvc-xt": "pvc-xt-c0", "lnl": "lnl-b0"}
    for names in intel_archs.RELEASES.values():
        for name in (steppings.get(name, name) for name in names):
            version = subprocess.check_output(["ocloc", "ids", name], env=environment, text=True)
            assert intel_archs.name_of(version.split()[-1]) == intel_archs.name_of(name) == names[0]

import pytest

from offloadkit.errors import UsageError
from offloadkit.toolchains import Target, Unsupported, parse_target, resolve_codegen


@pytest.mark.parametrize(
    ("text", "name", "archs"),
    [
        ("nvptx", "nvptx", ["sm_90"]),
        ("amdgcn", "amdgcn", ["gfx90a"]),
        ("spir64_gen", "spir64_gen", ["pvc"]),
        ("spir64", "spir64", []),
        ("spir64_x86_64:avx2", "spir64_x86_64", ["avx2"]),
        (" NVPTX : SM_90A ", "nvptx", ["sm_90a"]),
        ("spir64_gen:pvc/dg2/pvc", "spir64_gen", ["pvc", "dg2"]),
        ("amdgcn:gfx90a:xnack+/gfx10-3-generic", "amdgcn", ["gfx90a:xnack+", "gfx10-3-generic"]),
        ("nvptx64-nvidia-cuda", "nvptx", ["sm_90"]),
        ("amdgcn-amd-amdhsa:gfx942", "amdgcn", ["gfx942"]),
        ("spir64-unknown-unknown", "spir64", []),
        ("nvidia_gpu_sm_80", "nvptx", ["sm_80"]),
        ("AMD_GPU_gfx1100", "amdgcn", ["gfx1100"]),
        ("intel_gpu_bmg_g21", "spir64_gen", ["bmg_g21"]),
        ("intel_gpu_12_60_7", "spir64_gen", ["12.60.7"]),
    ],
)
def test_targets_are_read_as_people_write_them(text, name, archs):
    target = parse_target(text)
    assert target == Target(name, tuple(archs))
    assert parse_target(str(target)) == target


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("nvtpx", "did you mean 'nvptx'"),
        ("amdgnc:gfx942", "did you mean 'amdgcn:gfx942'"),
        ("spir64-gen", "did you mean 'spir64_gen'"),
        ("cuda", "did you mean 'nvptx'"),
        ("sm_80", "did you mean 'nvptx:sm_80'"),
        ("nvidia-gpu-sm_80", "did you mean 'nvptx:sm_80'"),
        ("nvidia_gpu_sm80", "write it like 'nvptx:sm_80'"),
        ("nvptx:compute_75", "write it like 'nvptx:sm_75'"),
        ("amdgpu_gfx942", "did you mean 'amdgcn:gfx942'"),
        ("gfx90a:xnack+", r"did you mean 'amdgcn:gfx90a:xnack\+'"),
        ("amd_gpu_gfx90", "write it like 'amdgcn:gfx90a'"),
        ("amd_gpu_gfx10_3_generic", "write it like 'amdgcn:gfx10-3-generic'"),
        ("intel_gpu_bgm", "write it like 'spir64_gen:bmg'"),
        ("DG2", "did you mean 'spir64_gen:dg2'"),
        ("nvptx amdgcn", "did you mean 'nvptx,amdgcn'"),
        ("", "the targets are nvptx, amdgcn"),
        ("nvptx:gfx90a", "no arch 'gfx90a'; write it like 'nvptx:sm_90'"),
        ("nvptx:", "no arch ''"),
        ("spir64:pvc", "write it like 'spir64'"),
        ("spir64_gen:pvc -output x", "no arch"),
    ],
)
def test_a_wrong_target_is_refused_with_the_cure(text, words):
    with pytest.raises(UsageError, match=words):
        parse_target(text)


@pytest.mark.parametrize(
    ("text", "asked", "built", "codegen"),
    [
        ("nvptx", None, "nvptx", "aot"),
        ("spir64", None, "spir64", "jit"),
        ("spir64_gen:dg2", "aot", "spir64_gen:dg2", "aot"),
        ("spir64_gen:dg2", "jit", "spir64", "jit"),
        ("spir64_x86_64", "jit", "spir64", "jit"),
    ],
)
def test_codegen_decides_which_target_is_built(text, asked, built, codegen):
    assert resolve_codegen(parse_target(text), asked) == (parse_target(built), codegen)


@pytest.mark.parametrize(
    ("text", "codegen"), [("nvptx", "jit"), ("amdgcn", "jit"), ("spir64", "aot")]
)
def test_codegen_that_cannot_exist_is_unsupported(text, codegen):
    with pytest.raises(Unsupported, match=text):
        resolve_codegen(parse_target(text), codegen)

"""CUDA and HIP through the command line, alone and mixed, on the real compilers."""

import json
import subprocess
from pathlib import Path

import pytest

from offloadkit.debug.images import inspect
from offloadkit.toolchains import find_toolchain

KERNEL = "__global__ void triple(int *values) { *values *= 3; }\n"
MAIN = "int main() {}\n"
NO_SYCL = {"OFFLOADKIT_TOOLCHAIN": "/no/such/compiler"}


def kinds(binary):
    return sorted(image.kind for image in inspect(binary))


def images_by_cell(build):
    return {
        name: {Path(file).name: kinds(file) for file in cell["outputs"] if not file.endswith(".a")}
        for name, cell in build.cells.items()
    }


@pytest.fixture
def quick(workspace, bare_gpu):
    """Builds without the languages' headers."""
    workspace.write({"k.cu": KERNEL, "k.hip": KERNEL, "main.cpp": MAIN})
    return lambda *arguments, flags_after=(), **options: workspace.build(
        *arguments, "--", *bare_gpu, *flags_after, **options
    )


def test_the_cuda_example_is_machine_code_or_ptx_alone(workspace):
    workspace.copy("configs/cuda")
    build = workspace.build(env=NO_SYCL)
    assert "warning" not in build.text
    assert [kinds(*cell["outputs"]) for cell in build.cells.values()] == [
        ["nvptx:sm_80 aot cubin", "nvptx:sm_90 aot cubin"],
        ["nvptx:sm_80 jit ptx", "nvptx:sm_90 jit ptx"],
    ]


def test_the_relocatable_example_links_a_static_librarys_device_code(workspace):
    workspace.copy("configs/cuda-rdc")
    build = workspace.build("--drivers=old,new", "--targets=nvptx:sm_90")
    old, new = build.cells.values()
    assert (old["status"], new["status"]) == ("unsupported", "passed")
    assert "only the new driver" in old["reason"]
    (image,) = inspect(new["outputs"][-1])
    assert [kernel.demangled for kernel in image.kernels] == ["count()"]


def test_the_hip_example_builds_for_both_wavefront_sizes_and_starts(workspace):
    workspace.copy("configs/hip")
    build = workspace.build(env=NO_SYCL)
    assert "warning" not in build.text
    for cell in build.cells.values():
        assert kinds(*cell["outputs"]) == ["amdgcn:gfx1100 aot hsaco", "amdgcn:gfx90a aot hsaco"]
        done = subprocess.run(cell["outputs"], capture_output=True, text=True)
        assert done.stdout.startswith("256 of 256") or done.stderr.startswith("HIP: ")


def test_the_mixed_example_builds_what_each_target_has_a_language_for(workspace, output_of):
    workspace.copy("configs/mixed")
    build = workspace.build("--targets=amdgcn,spir64")
    assert images_by_cell(build) == {
        "amdgcn-gfx90a-release-old": {
            "with-sycl": ["amdgcn:gfx90a aot hsaco"],
            "with-cuda-or-hip": ["amdgcn:gfx90a aot hsaco"],
        },
        "spir64-release-old": {"with-sycl": ["spir64 jit spirv"]},
    }
    program = build.cells["spir64-release-old"]["outputs"][-1]
    assert output_of(program) == "128 of 128 values are right\n"


def test_sources_decide_the_targets_and_cxx_beside_them_is_host_code(quick):
    assert images_by_cell(quick("main.cpp", "k.cu", "k.hip", env=NO_SYCL)) == {
        "nvptx-sm_90-release-new": {"main": ["nvptx:sm_90 aot cubin"]},
        "amdgcn-gfx90a-release-old": {"main": ["amdgcn:gfx90a aot hsaco"]},
    }
    fat = quick("main.cpp", "k.cu", "--fat", "--targets=NVIDIA_GPU_SM_80, amd_gpu_gfx942")
    assert kinds(*fat.cell["outputs"]) == ["nvptx:sm_80 aot cubin"]


def test_host_code_can_call_the_runtime(workspace):
    call = "#include <cuda_runtime_api.h>\nint main() { int v; return cudaRuntimeGetVersion(&v); }"
    workspace.write({"main.cpp": call, "k.cu": KERNEL})
    assert subprocess.run(workspace.build("main.cpp", "k.cu").cell["outputs"]).returncode == 0


def test_a_declared_language_takes_the_cxx_files(workspace, quick):
    workspace.write({"all.cpp": KERNEL + MAIN})
    build = quick("all.cpp", "--language", "HIP, cuda")
    assert [cell["axes"]["target"] for cell in build.cells.values()] == ["nvptx", "amdgcn"]
    assert all(kinds(*cell["outputs"]) for cell in build.cells.values())
    refused = workspace.offloadkit("build", "all.cpp", "--language", "cudda")
    assert (refused.returncode, "did you mean 'cuda'" in refused.stderr) == (2, True)


def test_sycl_and_cuda_meet_in_one_program(bare, bare_gpu):
    bare.write({"k.cu": KERNEL})
    bare.configure(
        f"""
        cuda = project.static_library("cuda", ["k.cu"], flags={bare_gpu})
        project.executable("app", ["app/main.cpp"], includes=["app/include"], links=[cuda],
                           link_flags=["-Wl,-u,_Z21__device_stub__triplePi"])
        """,
        '["nvptx"]',
    )
    images = inspect(bare.build().cell["outputs"][-1])
    assert {"scale(int*)::Scale", "triple(int*)"} <= {
        k.demangled for image in images for k in image.kernels
    }


@pytest.mark.parametrize(
    ("source", "options", "reason"),
    [
        ("k.cu", ["--targets=amdgcn"], "CUDA builds only for nvptx"),
        ("k.hip", ["--codegen=jit"], "HIP for amdgcn is always compiled ahead of time"),
        ("k.cu", ["--codegen=jit", "--", "-fgpu-rdc"], "only ahead of time"),
    ],
)
def test_what_cannot_exist_is_unsupported(workspace, quick, source, options, reason):
    assert reason in workspace.build(source, *options, status=2).cell["reason"]


@pytest.mark.parametrize("source", ["k.cu", "k.hip"])
def test_an_added_arch_or_build_folder_repeats_nothing_even_when_exact(workspace, quick, source):
    target, old, new = {
        "k.cu": ("nvptx", "sm_86", "sm_89"),
        "k.hip": ("amdgcn", "gfx908", "gfx906"),
    }[source]
    common = (source, "--shared", "--exact")
    quick(*common, f"--targets={target}:{old}", flags_after=["-fgpu-rdc"])
    both = (*common, f"--targets={target}:{old}/{new}")
    cell = quick(*both, flags_after=["-fgpu-rdc"]).cell
    compiles = [s["argv"] for s in workspace.stages_run(cell) if s["kind"] == "device-compile"]
    assert [new in argv for argv in compiles] == [True]
    moved = quick(*both, "--build-dir=elsewhere", flags_after=["-fgpu-rdc"])
    assert not [s for s in workspace.stages_run(moved.cell) if s["kind"].endswith("compile")]
    assert workspace.run_plainly(cell)


def test_a_flag_that_drops_an_arch_fails_the_image_check(quick):
    arguments = ("k.cu", "--shared", "--targets=nvptx:sm_80/sm_90")
    failure = quick(*arguments, flags_after=["--no-offload-arch=sm_80"], status=1).cell["failure"]
    assert (failure["kind"], "nvptx:sm_80" in failure["message"]) == ("missing-image", True)


CALL = "__device__ int absent();\n__global__ void run(int *p) { *p = absent(); }\n"
ASSEMBLY = '__global__ void run() { asm volatile("nonsense;"); }\n'
INTRINSIC = """
extern "C" __device__ int dot(int, int, int, bool) asm("llvm.amdgcn.sdot4");
__global__ void run(int *p) { *p = dot(p[0], p[1], p[2], false); }
"""


@pytest.mark.parametrize(
    ("source", "code", "options", "flags", "kind", "tool"),
    [
        ("bad.cu", ASSEMBLY, [], [], "assembler-error", "ptxas"),
        ("bad.cu", CALL, [], ["-fgpu-rdc"], "undefined-symbol", "nvlink"),
        ("bad.hip", CALL, ["--drivers=old"], ["-fgpu-rdc"], "undefined-symbol", "lld"),
        ("bad.hip", INTRINSIC, ["--targets=amdgcn:gfx900"], [], "fatal-error", "clang"),
        (
            "bad.hip",
            INTRINSIC,
            ["--targets=amdgcn:gfx900", "--drivers=new"],
            [],
            "fatal-error",
            "lld",
        ),
    ],
    ids=["ptxas", "nvlink", "lld", "back-end", "back-end-in-link"],
)
def test_a_failure_is_named_and_replayed(
    workspace, quick, source, code, options, flags, kind, tool
):
    workspace.write({source: code})
    cell = quick(source, "--shared", *options, flags_after=flags, status=1).cell
    assert (cell["failure"]["kind"], cell["failure"]["tool"]) == (kind, tool)
    packed = workspace.offloadkit("repro", cell["id"], "-o", "bug")
    assert packed.returncode == 0, packed.stderr
    (workspace.folder / source).unlink()
    replay = subprocess.run(
        [workspace.folder / "bug/replay.sh"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    (workspace.folder / "replay.log").write_bytes(replay.stdout)
    named = json.loads(workspace.offloadkit("triage", "replay.log", "--json", "-").stdout)
    assert replay.returncode
    assert kind in [failure["kind"] for failure in named["failures"]]


def test_a_file_with_accents_a_bom_and_crlf_builds_with_debug_info(workspace, quick):
    (workspace.folder / "mý kernel.cu").write_text(KERNEL, "utf-8-sig", newline="\r\n")
    arguments = ("mý kernel.cu", "--shared", "--modes=debug")
    assert quick(*arguments, flags_after=["-Werror"]).cell["status"] == "passed"
    plain = quick(*arguments, status=1, env={"OFFLOADKIT_NO_WORKAROUNDS": "ptx-comments"})
    assert plain.cell["failure"]["tool"] == "ptxas"


def test_a_named_clang_builds_under_its_c_name_too(quick):
    compiler = find_toolchain("clang", "cuda").compiler.with_name("clang")
    cell = quick("k.cu", "main.cpp", "--toolchain", compiler).cell
    assert {command["argv"][0] for command in cell["commands"]} == {str(compiler)}


def test_without_a_clang_the_cure_is_named(workspace, quick, tmp_path):
    bare = {"OFFLOADKIT_TOOLCHAIN_DIR": str(tmp_path / "none"), "PATH": "", "ROCM_PATH": "/none"}
    done = workspace.offloadkit("build", "k.hip", env=bare)
    assert (done.returncode, "offloadkit toolchain install hip`" in done.stderr) == (2, True)


def test_the_doctor_tries_them_on_request(workspace):
    done = workspace.offloadkit("doctor", "--language", "cuda,hip", "--drivers", "new")
    assert done.returncode == 0, done.stdout
    rows = [line.split()[:2] for line in done.stdout.splitlines()]
    assert [row[0] for row in rows if row[1:] and row[1].startswith("builds")] == [
        "nvptx:sm_90",
        "amdgcn:gfx90a",
    ]

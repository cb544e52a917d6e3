import json
import re
import subprocess
from dataclasses import replace

import pytest

from offloadkit.debug.image_comparison import Difference, compare
from offloadkit.debug.images import Image, Kernel, UnreadableBinary, extract, inspect

ALL_TARGETS = "nvptx amdgcn spir64_gen spir64 spir64_x86_64"
KERNELS = {"Triple", "Shuffle"}


def kernels_by_kind(binary):
    kinds = {}
    for image in inspect(binary):
        names = {kernel.demangled.removesuffix("_with_offset") for kernel in image.kernels}
        kinds.setdefault(image.kind, set()).update(names)
    return kinds


def kernel_in(binary, image_format, name):
    images = (image for image in inspect(binary) if image.format == image_format)
    return next(kernel for image in images for kernel in image.kernels if kernel.demangled == name)


def output_of(*argv):
    return subprocess.check_output(argv, stderr=subprocess.STDOUT, text=True)


@pytest.mark.parametrize("driver", ["old", "new"])
def test_a_fat_program_lists_the_kernels_of_every_target(sycl, driver):
    kinds = [
        *("nvptx:sm_90 aot cubin", "nvptx:sm_90 jit ptx", "amdgcn:gfx90a aot hsaco"),
        *("spir64_gen:pvc aot zebin", "spir64 jit spirv", "spir64_x86_64 aot elf"),
    ]
    assert kernels_by_kind(sycl(ALL_TARGETS, driver=driver)) == dict.fromkeys(kinds, KERNELS)


@pytest.mark.parametrize("driver", ["old", "new"])
def test_an_object_lists_its_bitcode(sycl, driver):
    assert kernels_by_kind(sycl("amdgcn spir64", "-c", driver=driver)) == {
        "amdgcn:gfx90a aot bitcode": KERNELS,
        "spir64 jit bitcode": KERNELS,
    }


@pytest.mark.parametrize("flags", ["rc", "rcT"])
def test_a_static_library_names_the_member_of_each_image(sycl, toolchain, tmp_path, flags):
    (tmp_path / "note.txt").write_text("odd")
    (tmp_path / "kernels.o").write_bytes(sycl("amdgcn spir64", "-c", driver="old").read_bytes())
    members = ["note.txt", "kernels.o"]
    subprocess.run([toolchain.archiver, flags, "lib.a", *members], cwd=tmp_path, check=True)
    found = {(image.target, image.member) for image in inspect(tmp_path / "lib.a")}
    assert found == {("amdgcn", "kernels.o"), ("spir64", "kernels.o")}


@pytest.mark.parametrize(
    "flags",
    [
        ("-shared", "-fPIC", "-fuse-ld=lld", "-s", "-Wl,--gc-sections"),
        ("--offload-compress", "-fsycl-device-code-split=per_kernel"),
    ],
)
def test_images_are_found_however_they_were_linked(sycl, flags):
    binary = sycl("spir64", *flags, source=sycl("spir64", "-c", "-fPIC"))
    assert kernels_by_kind(binary) == {"spir64 jit spirv": KERNELS}


def test_the_object_that_wraps_linked_images_is_read(sycl):
    flags = ("-save-temps", "-fsycl-device-code-split=per_kernel")
    program = sycl("spir64", *flags, source=sycl("spir64", "-c", "-fPIC"))
    [wrapper] = program.parent.glob("*wrapper*.o")
    assert len(inspect(wrapper)) == len(KERNELS)
    assert inspect(wrapper) == inspect(program)


def test_each_device_in_oclocs_archive_is_an_image(sycl):
    assert kernels_by_kind(sycl("spir64_gen:pvc/dg2", "--offload-compress")) == {
        "spir64_gen:pvc aot zebin": KERNELS,
        "spir64_gen:dg2 aot zebin": KERNELS,
    }


@pytest.mark.parametrize(
    ("flags", "kinds"),
    [
        (
            "cuda --offload-arch=sm_90a --offload-arch=sm_100 -Xcuda-fatbinary --compress-all",
            ["nvptx:sm_90a aot cubin", "nvptx:sm_100 aot cubin"],
        ),
        (
            "cuda --offload-arch=sm_80 --cuda-include-ptx=all "
            "-Xcuda-fatbinary --compress-mode=size",
            ["nvptx:sm_80 aot cubin", "nvptx:sm_80 jit ptx"],
        ),
        (
            "hip --offload-arch=gfx90a:xnack+ --offload-arch=gfx1100 --offload-compress",
            ["amdgcn:gfx90a:xnack+ aot hsaco", "amdgcn:gfx1100 aot hsaco"],
        ),
        ("hip --offload-arch=gfx90a -flto", ["amdgcn:gfx90a aot hsaco"]),
        ("hip --offload-arch=gfx90a -fgpu-rdc", ["amdgcn:gfx90a aot bitcode"]),
    ],
)
def test_clangs_cuda_and_hip_containers_are_read(clang_object, flags, kinds):
    expected = {kind: {"shuffle", "share"} for kind in kinds}
    assert kernels_by_kind(clang_object(*flags.split())) == expected


def test_resources_of_a_cubin_are_those_that_cuobjdump_gives(clang_object, cuda_toolkit):
    binary = clang_object("cuda", "--offload-arch=sm_80")
    report = output_of(cuda_toolkit / "bin/cuobjdump", "-res-usage", binary)
    rows = re.findall(r"Function (\w+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+)", report)
    assert len(rows) == 2
    for name, *numbers in rows:
        kernel = kernel_in(binary, "cubin", name)
        assert [kernel.registers, kernel.stack, kernel.shared_memory] == [*map(int, numbers)]


def test_resources_of_a_code_object_are_those_in_its_assembly(clang_object):
    flags = ("hip", "--offload-arch=gfx90a", "-O0")
    assembly = clang_object(*flags, "--offload-device-only", "-S").read_text()
    described = assembly.partition("amdhsa.target:")[0].split("\n  - ")[1:]
    assert len(described) == 2
    for text in described:
        fields = dict(re.findall(r"^    \.(\w+): +(\w+)$", text, re.MULTILINE))
        assert kernel_in(clang_object(*flags), "hsaco", fields["name"]) == Kernel(
            fields["name"],
            fields["name"],
            registers=int(fields["vgpr_count"]),
            scalar_registers=int(fields["sgpr_count"]),
            spilled_registers=int(fields["vgpr_spill_count"]) + int(fields["sgpr_spill_count"]),
            stack=int(fields["private_segment_fixed_size"]),
            shared_memory=int(fields["group_segment_fixed_size"]),
        )


def test_a_zebin_gives_registers_and_private_memory(sycl):
    binary = sycl(ALL_TARGETS, driver="old")
    plain, with_table = (kernel_in(binary, "zebin", name) for name in ("Triple", "Shuffle"))
    assert (plain.registers, plain.stack, plain.spilled_bytes) == (128, 0, 0)
    assert with_table.stack >= 64 * 4


def test_extracted_images_are_decompressed_and_read_the_same(sycl, tmp_path):
    binary = sycl("spir64_gen:pvc/dg2", "--offload-compress")
    files = extract(binary, tmp_path / "new folder")
    assert sorted(files[0].parent.iterdir()) == sorted(files)
    assert files[0].name == "kernels.0.spir64_gen.pvc.zebin"
    assert [inspect(file) for file in files] == [(image,) for image in inspect(binary)]


def without_last_bytes(data):
    return data[:-100]


def with_a_broken_image(data):
    return data.replace(b"\x50\xed\x55\xba\x01\x00\x10\x00", b"\x50\xed\x55\xba\x01\x00\x00\x70")


def without_the_table_of_images(data):
    return data.replace(b".tgtimg\0", b".tgtxxx\0")


@pytest.mark.parametrize(
    "damage", [without_last_bytes, with_a_broken_image, without_the_table_of_images]
)
def test_a_damaged_program_is_an_error_and_nothing_is_extracted(sycl, tmp_path, damage):
    (tmp_path / "app").write_bytes(damage(sycl(ALL_TARGETS, driver="old").read_bytes()))
    with pytest.raises(UnreadableBinary, match="app: "):
        extract(tmp_path / "app", tmp_path / "images")
    assert not any((tmp_path / "images").iterdir())


def test_metadata_with_maps_for_keys_is_refused_before_llvm_crashes_on_it(sycl, tmp_path):
    whole = sycl(ALL_TARGETS, driver="old").read_bytes()
    (tmp_path / "app").write_bytes(whole.replace(b"\xab.agpr_count", b"\x80" * 12))
    with pytest.raises(UnreadableBinary, match=r"metadata .* cannot be parsed"):
        inspect(tmp_path / "app")


def test_an_archive_that_is_cut_in_or_between_members_is_an_error(sycl, toolchain, tmp_path):
    library = tmp_path / "lib.a"
    member = sycl("amdgcn spir64", "-c", driver="old")
    subprocess.run([toolchain.archiver, "qs", library, member, member], check=True)
    whole = library.read_bytes()
    for size in (len(whole) - 100, whole.rindex(b"kernels.o/")):
        library.write_bytes(whole[:size])
        with pytest.raises(UnreadableBinary, match="cut short"):
            inspect(library)


def test_the_command_prints_kernels_and_writes_json(sycl, command):
    result = command("inspect", sycl(ALL_TARGETS, driver="old"), "--json", "-")
    assert result.returncode == 0
    assert re.search(r"amdgcn:gfx90a aot hsaco, [\d,]+ bytes, \d kernels", result.stderr)
    [image] = [i for i in json.loads(result.stdout)["images"] if i["target"] == "spir64_gen"]
    assert (image["arch"], image["codegen"]) == ("pvc", "aot")
    assert sorted(kernel["demangled"] for kernel in image["kernels"]) == sorted(KERNELS)


@pytest.mark.parametrize("name", ["notes é.txt", "absent", "."])
def test_the_command_refuses_what_is_no_binary(command, tmp_path, name):
    (tmp_path / "notes é.txt").write_text("no binary")
    result = command("inspect", name)
    assert result.returncode == 2
    assert result.stderr.startswith(f"offloadkit: error: {name}: ")


def test_the_command_compares_two_binaries(sycl, command):
    fat, intel = sycl(ALL_TARGETS, driver="old"), sycl("spir64_gen:pvc/dg2", "--offload-compress")
    assert command("inspect", fat, "--compare", fat).returncode == 0
    result = command("inspect", fat, "--compare", intel)
    assert result.returncode == 1
    assert f"spir64_gen:dg2 aot zebin\n  only in {intel}\n" in result.stdout


def test_a_comparison_follows_kernels_across_images():
    fill, scale = Kernel("fill", "fill", registers=8), Kernel("scale", "scale", registers=8)
    image = Image("nvptx", "sm_90", "aot", 100, (fill,), "cubin", "a")
    split = [image, replace(image, kernels=(scale,), digest="b")]
    joined = [replace(image, size=200, kernels=(replace(scale, registers=9),))]
    assert compare(split, split[::-1]) == ()
    assert compare(split, joined) == (
        Difference(image.kind, None, "images", 2, 1),
        Difference(image.kind, "fill", "kernel", 1, 0),
        Difference(image.kind, "scale", "registers", 8, 9),
    )
    [other_bytes] = compare([image], [replace(image, digest="c")])
    assert other_bytes.aspect == "bytes"

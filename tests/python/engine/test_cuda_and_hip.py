"""CUDA and HIP commands that leave the ids of their units to the driver, on the real clang."""

import re

import pytest

from offloadkit import _core
from offloadkit.toolchains import find_toolchain, parse_target

ARCHS = {"cuda": ("nvptx:sm_80", "sm_90"), "hip": ("amdgcn:gfx90a", "gfx942")}
KERNEL = """
#include "rate.hpp"
static __global__ void scale(int *values) { *values *= RATE; }
__attribute__((used)) static void *keep() { return (void *)scale; }
"""
FORMS = [
    ("cuda", "old", False),
    ("cuda", "new", False),
    ("cuda", "new", True),
    *(("hip", driver, relocatable) for driver in ("old", "new") for relocatable in (False, True)),
]
each_form = pytest.mark.parametrize(("language", "driver", "relocatable"), FORMS)


@pytest.fixture
def gpu(project, bare_gpu):
    def make(language, driver, relocatable):
        toolchain = find_toolchain(None, language)
        targets = [parse_target(ARCHS[language][0])]
        invocation = toolchain.invocation(targets, driver, relocatable=relocatable)
        project.compiler = str(toolchain.compiler)
        project.sources = ["kernel.cu"]
        project.write("kernel.cu", KERNEL)
        project.flags += [*invocation.compile_flags, *bare_gpu, "-O2", "-x", language]
        project.flags += ["-fgpu-rdc"] * relocatable
        project.link_flags = [*invocation.link_flags, "-shared", *invocation.libraries]
        return project

    return make


def compile_to(project, output, *flags, cwd="."):
    (project.root / cwd / output).parent.mkdir(parents=True, exist_ok=True)
    argv = [project.compiler, "-fPIC", *project.flags, *flags, "-c", "kernel.cu", "-o", output]
    record = _core.run(argv, project.root / cwd, {}, _core.Settings())
    assert record.ok, record.stderr
    return record


@each_form
def test_adding_an_arch_compiles_only_that_arch(gpu, language, driver, relocatable):
    project = gpu(language, driver, relocatable)
    assert all(record.ok for record in project.build())
    first, added = ARCHS[language][0].partition(":")[2], ARCHS[language][1]
    project.flags.append(f"--offload-arch={added}")
    project.link_flags.append(f"--offload-arch={added}")
    records = project.build()
    assert all(record.ok for record in records)
    ran = [s for s in project.stages(records) if not s.reused and s.kind.startswith("device-")]
    assert {arch for s in ran for arch in (first, added) if arch in " ".join(s.argv)} == {added}


@each_form
def test_exact_bytes_are_the_drivers_and_an_edit_shows(gpu, language, driver, relocatable):
    project = gpu(language, driver, relocatable)
    project.settings = {"exact": True}
    project.check()
    before = project.files()
    project.write("shadow/rate.hpp", "#define RATE 5\n")
    project.check()
    assert project.files()["library.so"] != before["library.so"]


@each_form
def test_a_planned_build_notices_a_forged_header(gpu, language, driver, relocatable):
    project = gpu(language, driver, relocatable)
    libraries = []
    for rate in (3, 5, 3):
        project.forge("include/rate.hpp", f"#define RATE {rate}\n")
        assert all(record.ok for record in project.build())
        libraries.append(project.files()["library.so"])
    assert libraries[0] == libraries[2] != libraries[1]


@pytest.mark.parametrize("where", ["header", "argument"])
def test_a_kernel_that_reads_the_list_of_archs_is_compiled_again(gpu, where):
    project = gpu("cuda", "new", False)
    last = "(__CUDA_ARCH_LIST__)"
    project.write("include/rate.hpp", f"#define RATE {last}\n" if where == "header" else "")
    project.flags += ["-Wno-unused-value", *[f"-DRATE={last}"] * (where == "argument")]
    project.check()
    project.flags.append("--offload-arch=sm_90")
    project.check()


def test_whole_program_cuda_has_the_drivers_bytes_and_serves_any_folder(gpu):
    project = gpu("cuda", "new", False)
    project.check()
    assert project.stages_run("second-folder") == []


@pytest.mark.parametrize("language", ARCHS)
def test_copies_of_one_source_link_together(gpu, language):
    project = gpu(language, "new", True)
    objects = ["a/kernel.o", "b/kernel.o", "a/other.o"]
    for output in objects:
        compile_to(project, output)
    (project.root / objects[0]).rename(project.root / "first.o")
    compile_to(project, objects[0], "-DOTHER")
    project.write("sub/kernel.cu", KERNEL)
    project.write("sub/rate.hpp", "#define RATE 2\n")
    compile_to(project, objects[0], cwd="sub")
    objects += ["first.o", "sub/a/kernel.o"]
    project.run(project.compiler, *objects, *project.link_flags, "-o", "all.so")
    ids = re.findall(rb"intern[._]+([0-9a-f]+)", (project.root / "all.so").read_bytes())
    assert len(set(ids)) == len(objects)


def test_build_folders_of_one_source_tree_share_relocatable_code(gpu):
    project = gpu("hip", "new", True)
    argv = [project.compiler, *project.flags, f"-I{project.root}/include"]
    argv += ["-c", str(project.root / "kernel.cu"), "-o", "objects/kernel.o"]
    runs = []
    for folder in ("one", "two"):
        (project.root / folder / "objects").mkdir(parents=True)
        runs.append(_core.run(argv, project.root / folder, {}, _core.Settings()).stages_run)
    assert runs == [3, 0]


def test_an_id_that_the_command_names_is_kept(gpu):
    project = gpu("hip", "old", False)
    project.write("id.rsp", "-cuid=mine")
    project.flags.append("@id.rsp")
    project.check()

"""The engine on DPC++: device links, their many tools, and the files that those read."""

import os
import shutil
from pathlib import Path

import pytest

from offloadkit import _core

VENDORS = ["nvptx", "amdgcn", "spir64_gen"]
DRIVERS = ["old", "new"]


def tools_run(records, workspace):
    return [stage.tool for stage in workspace.stages(records) if not stage.reused]


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("target", VENDORS)
def test_each_edit_runs_only_the_stages_that_it_reaches(sycl, target, driver):
    project = sycl(target, driver)
    project.settings = {"exact": True}
    project.link_flags += ["-fsycl-device-code-split=per_kernel"]
    back_end = {"nvptx": "ptxas", "amdgcn": "lld", "spir64_gen": "ocloc"}[target]
    assert tools_run(project.check(), project).count(back_end) == 2
    assert [record.stages_run for record in project.build("second-folder")] == [0, 0]
    assert project.files("second-folder") == project.files()

    source = (project.root / "main.cpp").read_text()
    project.write("main.cpp", source.replace("return 1", "return 2"))
    assert back_end not in tools_run(project.build(), project)

    project.forge("include/rate.hpp", "#define RATE 5\n")
    assert tools_run(project.check(), project).count(back_end) == 1


@pytest.mark.parametrize("driver", DRIVERS)
def test_compile_and_link_with_an_archive_and_a_response_file(sycl, toolchain, driver):
    project = sycl("nvptx", driver)
    project.write("weight.cpp", "SYCL_EXTERNAL int weight(int x) { return 41 * x; }\n")
    source = (project.root / "main.cpp").read_text().replace("+= 7", "= weight(*values)")
    project.write("main file.cpp", "SYCL_EXTERNAL int weight(int);\n" + source)
    project.flags += ["-DSYCL_EXTERNAL=__attribute__((sycl_device))", "-fPIC", "-w"]
    project.run(project.compiler, *project.flags, "-c", "weight.cpp")
    project.run(toolchain.archiver, "rcsD", "libweight.a", "weight.o")
    project.write("inputs", '"main file.cpp" libweight.a -shared\n')
    argv = [project.compiler, *project.flags, "@inputs", "-o", "library.so"]

    def through_engine():
        record = _core.run(argv, project.root, project.env, _core.Settings(exact=True))
        assert record.ok, record.stderr
        return record, (project.root / "library.so").read_bytes()

    record, ours = through_engine()
    assert "ptxas" in tools_run([record], project)
    assert "driver" not in [stage.kind for stage in record.children]
    project.run(*argv)
    assert (project.root / "library.so").read_bytes() == ours
    assert through_engine()[0].stages_run == 0


def test_each_target_of_a_fat_binary_has_its_own_stages(sycl, toolchain):
    from offloadkit.toolchains import parse_target

    project = sycl("nvptx")
    invocation = toolchain.invocation([parse_target(name) for name in VENDORS], "old")
    project.flags = [*invocation.compile_flags, "-O2", "-Iinclude", "-MD"]
    project.link_flags = [*invocation.link_flags, "-O2", "-shared", "-fPIC"]
    project.env = dict(invocation.env)
    project.settings = {"exact": True}
    kinds = [stage.kind for stage in project.stages(project.check())]
    assert kinds.count("device-compile") == kinds.count("post-link") == 3


def mirror(source, copy, *real):
    """A tree of links to `source`, in which only the files `real` are copies."""
    shutil.copytree(source, copy, copy_function=os.symlink, symlinks=True)
    for name in real:
        content = (copy / name).read_bytes()
        (copy / name).unlink()
        (copy / name).write_bytes(content)
        (copy / name).chmod(0o755)


def rebuild(path):
    """Changes a program or a bitcode file, but not what it does."""
    before = path.stat()
    with path.open("ab") as file:
        file.write(bytes(4))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def reasons_after(project, change):
    """Why stages run after the change: in a new folder, and that the old one is found stale."""
    assert project.build()[-1].ok
    change()
    records = project.build("second-folder")
    stale = []
    project.build(report=lambda position, record: stale.append(position))
    shutil.rmtree(project.root / "second-folder")
    assert stale
    return {stage.tool for stage in project.stages(records) if not stage.reused}


def replace_in_flags(project, old, new):
    project.flags = [flag.replace(str(old), str(new)) for flag in project.flags]
    project.link_flags = [flag.replace(str(old), str(new)) for flag in project.link_flags]
    project.env = {name: text.replace(str(old), str(new)) for name, text in project.env.items()}


def flag_value(project, option):
    return Path(next(flag for flag in project.flags if flag.startswith(option)).partition("=")[2])


@pytest.mark.parametrize("driver", DRIVERS)
def test_rebuilt_ptxas_and_changed_libdevice(sycl, driver):
    project = sycl("nvptx", driver)
    cuda, copy = flag_value(project, "--cuda-path="), project.root / "cuda"
    libdevice = "nvvm/libdevice/libdevice.10.bc"
    mirror(cuda, copy, "bin/ptxas", libdevice)
    replace_in_flags(project, cuda, copy)
    assert reasons_after(project, lambda: rebuild(copy / "bin/ptxas")) >= {"ptxas"}
    assert reasons_after(project, lambda: rebuild(copy / libdevice)) >= {"clang"}


def test_changed_rocm_bitcode_and_rocm_path(sycl):
    project = sycl("amdgcn", "new")
    rocm, copy = Path(project.env["ROCM_PATH"]), project.root / "rocm"
    mirror(rocm / "amdgcn", copy / "amdgcn", "bitcode/ocml.bc")
    assert reasons_after(project, lambda: project.env.update(ROCM_PATH=str(copy))) >= {"clang"}
    assert reasons_after(project, lambda: rebuild(copy / "amdgcn/bitcode/ocml.bc")) >= {"clang"}


def test_rebuilt_ocloc_and_its_variables(sycl):
    project = sycl("spir64_gen")
    ocloc = shutil.which("ocloc", path=project.env.get("PATH"))
    project.write("bin/ocloc", f'#!/bin/sh\nexec {project.root}/bin/real "$@"\n', True)
    real = project.write("bin/real", f"#!/bin/sh\nexec '{ocloc}' \"$@\"\n", True)
    project.env["PATH"] = f"{project.root}/bin:{os.environ['PATH']}"
    assert reasons_after(project, lambda: real.write_text(real.read_text() + "#\n")) == {"ocloc"}
    assert "ocloc" in reasons_after(project, lambda: project.env.update(IGC_DisableInlining="1"))


def test_rebuilt_parts_of_the_compiler(sycl, toolchain):
    project = sycl("nvptx")
    prefix, copy = toolchain.compiler.parents[1], project.root / "dpcpp"
    libspirv = flag_value(project, "-fsycl-libspirv-path=").relative_to(prefix)
    parts = {
        "bin/compiler/clang": "clang",
        "bin/compiler/sycl-post-link": "sycl-post-link",
        "lib/devicelib-nvptx64-nvidia-cuda.bc": "llvm-link",
        "lib/libz.so.1": "clang",
        libspirv: "clang",
    }
    copy.mkdir()
    for folder in prefix.iterdir():
        if folder.name not in ("bin", "lib"):
            (copy / folder.name).symlink_to(folder)
    mirror(prefix / "bin", copy / "bin", "icpx", "compiler/clang", "compiler/sycl-post-link")
    mirror(prefix / "lib", copy / "lib", *(Path(part).relative_to("lib") for part in [*parts][2:]))
    project.compiler = str(copy / "bin/icpx")
    replace_in_flags(project, prefix, copy)
    for part, tool in parts.items():
        assert tool in reasons_after(project, lambda part=part: rebuild(copy / part)), part
    shutil.rmtree(copy)


def test_the_native_arch_is_asked_for_each_time(project):
    project.write("kernel.hip", "__attribute__((global)) void kernel() {}\n")
    project.write("bin/offload-arch", "#!/bin/sh\necho gfx90a\n", True)
    project.sources = ["kernel.hip"]
    project.flags = [
        "-nogpulib",
        "-nogpuinc",
        "--offload-device-only",
        "-S",
        "--offload-arch=native",
    ]
    project.flags += ["--offload-arch-tool=bin/offload-arch", "-Wno-unused-command-line-argument"]
    project.build()
    assert b"gfx90a" in project.files()["kernel.o"]
    stale = []
    project.build(report=lambda position, record: stale.append(position))
    assert 0 in stale


def test_a_reused_failure_keeps_the_failed_stage_and_its_input(sycl):
    project = sycl("nvptx", "new")
    source = (project.root / "main.cpp").read_text().replace("+= 7", "= table[*values]")
    table = 'extern const int table[2] __asm("a.b");\nconst int table[2] = {2, 3};\n'
    project.write("main.cpp", table + source)
    first, second = (project.build(folder)[-1] for folder in ("first-folder", "second-folder"))
    assert (first.reused, second.reused) == (False, True)
    for record in (first, second):
        assert "ptxas" in record.stderr
        assert (record.culprit.kind, record.culprit.tool) == ("device-assemble", "ptxas")
        (ptx,) = record.culprit.inputs
        assert "a.b" in ptx.read_text()
        assert str(ptx) in record.culprit.argv

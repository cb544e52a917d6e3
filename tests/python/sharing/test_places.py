"""What serves in another checkout or with a toolchain elsewhere, and what must not."""

import json
import os
import shutil
import sys

import pytest

from offloadkit.toolchains.prefix import toolchain_folder

KERNEL = """
template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }
void scale(int *values) { launch<class Scale>([=] { *values *= 3; }); }
"""
HASH = "constexpr unsigned hash(const char *s) { return *s ? *s + 31 * hash(s + 1) : 0; }\n"


def compile_by_full_names(machine, *flags):
    """As CMake does."""
    flags = [flag.format(machine.checkout) for flag in ("-I{}/include", *flags)]
    machine.write("src/main.cpp", (machine.checkout / "main.cpp").read_text())
    return machine.compile(*flags, source=machine.checkout / "src/main.cpp")


def test_a_result_serves_elsewhere_with_its_warnings(machines):
    for machine, language in zip(machines, ("C", "C.UTF-8", "POSIX"), strict=True):
        machine.write("include/rate.hpp", "#warning careful\n#define RATE 1\n")
        machine.env["LANG"] = language
    assert [compile_by_full_names(machine) for machine in machines] == [1, 0, 0]


def test_a_header_that_differs_or_shadows_is_noticed(machines):
    first, second, third = machines
    before = (first.checkout / "include/rate.hpp").stat()
    edited = second.write("include/rate.hpp", "#define RATE 2\n")
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    third.write("shadow/rate.hpp", "#define RATE 3\n")
    assert [machine.compile() for machine in machines] == [1, 1, 1]
    # All three results lie under one key now.
    shutil.rmtree(first.top / "cache")
    assert first.compile() == 0


@pytest.mark.parametrize(
    ("source", "flags", "runs"),
    [
        ("int one;", ["-g"], 1),
        ("int one;", ["-g", "-ffile-prefix-map={}=."], 0),
        ("int one;", ["-emit-llvm"], 1),
        ("int size = sizeof DATA;", ['-DDATA="{}/data"'], 1),
        ("#include <assert.h>\nvoid check(int x) { assert(x); }", [], 1),
        (HASH + "unsigned id = hash(__FILE__);", [], 1),
        ("int size = sizeof NAME;", ["-DNAME=__FILE__"], 1),
        (HASH + "unsigned id = hash(__FILE__);", ["-fmacro-prefix-map={}=."], 0),
    ],
)
def test_a_result_stays_where_the_path_reaches_it(machines, source, flags, runs):
    for machine in machines:
        machine.write("main.cpp", source + "\n")
    assert [compile_by_full_names(machine, *flags) for machine in machines[:2]] == [1, runs]


def test_a_path_that_a_source_spells_out_does_not_move(machines):
    first, second, _ = machines
    for machine in machines:
        machine.write("main.cpp", f'#include "{first.checkout}/include/rate.hpp"\nint r = RATE;\n')
    assert compile_by_full_names(first) == 1
    first.write("include/rate.hpp", "#define RATE 2\n")
    assert compile_by_full_names(second) == 1


def test_a_dependency_file_names_this_checkout_and_exact_wants_its_very_bytes(machines):
    first, second, third = machines
    third.env["OFFLOADKIT_EXACT"] = "1"
    assert [compile_by_full_names(machine, "-MD") for machine in machines] == [1, 0, 1]
    listed = (second.checkout / "main.d").read_text()
    assert f"{second.checkout}/src/main.cpp" in listed
    assert str(first.checkout) not in listed


def test_a_toolchain_serves_from_another_path_until_it_differs(machines, toolchain):
    tools = machines[0].top / "tools"
    names = ("icpx", "icpx.cfg", "compiler/clang", "compiler/clang++")
    for name in (*names, "compiler/clang-offload-bundler", "compiler/llvm-objcopy"):
        (tools / "bin" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(toolchain.compiler.parent / name, tools / "bin" / name, follow_symlinks=False)
    prefix = toolchain.compiler.parents[1]
    for folder in (prefix / "include/sycl", *prefix.glob("lib/clang/*/include")):
        shutil.copytree(folder, tools / folder.relative_to(prefix))
    for machine in machines:
        tools = tools.rename(machine.top / "dpcpp")
        if machine is machines[2]:
            with (tools / "bin/compiler/clang").open("ab") as program:
                program.write(b"patched")
        machine.write("main.cpp", KERNEL)
        machine.run("offloadkit-launch", tools / "bin/icpx", "-fsycl", "-c", "main.cpp")
    shutil.rmtree(tools)
    runs = [machine.statistics().stages_run for machine in machines]
    assert runs[1] == 0 < 2 <= runs[2] <= runs[0]


def test_a_second_checkout_builds_a_matrix_without_running_a_stage(machines):
    results = []
    for machine in machines[:2]:
        machine.env["OFFLOADKIT_TOOLCHAIN_DIR"] = str(toolchain_folder())
        machine.write("main.cpp", KERNEL)
        matrix = ("--targets", "nvptx,amdgcn,spir64_gen", "--drivers", "old,new")
        machine.run("offloadkit", "build", "main.cpp", "--shared", *matrix, "--json", "out.json")
        result = json.loads((machine.checkout / "out.json").read_text())
        outputs = [(machine.checkout / cell["outputs"][0]).read_bytes() for cell in result["cells"]]
        results.append((result["stages"]["run"] > 0, outputs))
    assert results == [(True, results[0][1]), (False, results[0][1])]


def test_an_archive_is_shared(machines):
    for machine in machines[:2]:
        machine.compile()
        machine.run("offloadkit-launch", "ar", "rcsD", "all.a", "main.o")
        assert machine.run("ar", "t", "all.a") == "main.o\n"
    assert [machine.statistics().stages_run for machine in machines[:2]] == [2, 0]


def test_the_python_api_shares_and_has_uploaded_when_it_exits(machines):
    script = "import offloadkit, sys; print([s().reused for s in offloadkit.plan(sys.argv[1:])])"
    argv = (sys.executable, "-c", script, machines[0].compiler, "-Iinclude", "-c", "main.cpp")
    assert [machine.run(*argv) for machine in machines[:2]] == ["[False]\n", "[True]\n"]

"""Every change that would alter a clean build is noticed. These use upstream clang."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from offloadkit import _core


def test_a_new_folder_on_a_warm_cache_runs_nothing(project):
    project.check()
    assert [record.stages_run for record in project.check("second-folder")] == [0, 0]


def test_another_checkout_runs_nothing(project):
    project.check()
    project.root = Path(shutil.copytree(project.root, project.root.with_name("copy")))
    assert [record.stages_run for record in project.check("second-folder")] == [0, 0]


def test_touching_a_file_runs_nothing(project):
    project.build()
    (project.root / "include/rate.hpp").touch()
    assert project.stages_run() == []


def test_an_edit_that_leaves_the_object_alone_does_not_link(project):
    project.build()
    project.write("include/rate.hpp", "#define RATE 1 // one\n")
    assert project.stages_run() == ["host-compile"]


def test_going_back_to_an_earlier_header_runs_nothing(project):
    for rate in (1, 2):
        project.write("include/rate.hpp", f"#define RATE {rate}\n")
        project.build()
    project.write("include/rate.hpp", "#define RATE 1\n")
    assert [record.stages_run for record in project.check()] == [0, 0]


def test_header_edited_with_its_size_and_time_kept(project):
    project.require_noticed(lambda: project.forge("include/rate.hpp", "#define RATE 2\n"))


@pytest.mark.parametrize("place", ["shadow", "."])
@pytest.mark.parametrize("folder_exists", [False, True])
def test_header_that_shadows_another(project, place, folder_exists):
    if folder_exists:
        (project.root / "shadow").mkdir()
    project.require_noticed(lambda: project.write(f"{place}/rate.hpp", "#define RATE 2\n"))


def test_header_behind_a_link_that_dangled(project):
    (project.root / "shadow").mkdir()
    (project.root / "shadow/rate.hpp").symlink_to("../later.hpp")
    project.require_noticed(lambda: project.write("later.hpp", "#define RATE 2\n"))


def test_header_deleted(project):
    project.require_noticed((project.root / "include/rate.hpp").unlink)
    assert project.files() == {}


def test_file_that_turns_has_include_true(project):
    project.write("main.cpp", "#if __has_include(<deep/extra.hpp>)\nint found = 1;\n#endif\n")
    project.require_noticed(lambda: project.write("include/deep/extra.hpp", ""))


def test_header_in_the_output_folder_is_not_confused_with_another_folders(project):
    project.write("first-folder/made.hpp", "#define MADE 1\n")
    project.write("second-folder/made.hpp", "#define MADE 1\n")
    project.write("main.cpp", '#include "first-folder/made.hpp"\nint made = MADE;\n')
    project.build()
    project.write("first-folder/made.hpp", "#define MADE 2\n")
    project.build("second-folder")
    project.build()
    assert project.files("second-folder")["main.o"] == project.files()["main.o"]


def test_file_edited_while_it_is_compiled(fake):
    fake.write("rate.hpp", "old\n")
    fake.write("main.cpp", "include rate.hpp\ntouch read\nawait edited\n")
    build = fake.start_build()
    fake.await_file("read")
    fake.forge("rate.hpp", "new\n")
    fake.write("edited", "")
    assert build.wait() == 0
    assert b"old" in fake.files()["library.so"]
    fake.check("second-folder")
    fake.check()
    assert b"new" in fake.files()["library.so"]


def static_library(project, path, value):
    project.write("extra.cpp", f"int extra() {{ return {value}; }}\n")
    project.run(project.compiler, "-fPIC", "-c", "extra.cpp", "-o", "extra.o")
    (project.root / path).parent.mkdir(exist_ok=True)
    project.run("ar", "rcsD", path, "extra.o")


@pytest.mark.parametrize("linker", ["bfd", "lld"])
@pytest.mark.parametrize("place", ["late", "early"])
def test_library_found_through_l(project, linker, place):
    project.write("main.cpp", "int extra(); int use() { return extra(); }\n")
    project.link_flags += [f"-fuse-ld={linker}", "-Learly", "-Llate", "-lextra"]
    static_library(project, "late/libextra.a", 1)
    project.require_noticed(lambda: static_library(project, f"{place}/libextra.a", 2))


def test_member_of_a_thin_archive(project):
    project.write("main.cpp", "int extra(); int use() { return extra(); }\n")
    static_library(project, "unused.a", 1)
    project.run("ar", "rcsDT", "thin.a", "extra.o")
    project.link_flags += ["thin.a"]
    project.require_noticed(lambda: static_library(project, "unused.a", 2))


@pytest.mark.parametrize(
    ("flags", "link_flags", "before", "after"),
    [
        ([], ["-Wl,-T,steering"], "mark = 1;\n", "mark = 2;\n"),
        ([], ["-Wl,--version-script=steering"], "{ global: *; };\n", "{ local: *; };\n"),
        ([], ["-Wl,@steering"], "--defsym=mark=1\n", "--defsym=mark=2\n"),
        (["@steering"], [], "-O0\n", "-O2\n"),
        (["--config=./steering"], [], "-O0\n", "-O2\n"),
        (["-include", "steering"], [], "int mark = 1;\n", "int mark = 2;\n"),
        (["-fsanitize=address", "-fsanitize-ignorelist=steering"], [], "fun:x\n", "fun:*\n"),
    ],
    ids=["script", "versions", "linker-response", "response", "config", "include", "ignorelist"],
)
def test_file_that_steers_a_tool(project, flags, link_flags, before, after):
    project.write("main.cpp", "int load(int *from) { return *from; }\n")
    project.write("steering", before)
    project.flags += flags
    project.link_flags += link_flags
    project.require_noticed(lambda: project.write("steering", after))


def test_nested_response_file(project):
    project.write("outer", "@inner\n")
    project.write("inner", "-O0\n")
    project.flags += ["@outer"]
    project.require_noticed(lambda: project.write("inner", "-O2\n"))


def test_response_files_that_double_at_each_level_are_refused(project):
    for level in range(60):
        project.write(f"level{level}", f"@level{level + 1} @level{level + 1}\n")
    project.write("level60", "-DLEAF\n")
    argv = [project.compiler, *project.flags, "-c", "main.cpp", "-o", "main.o"]

    def run(level):
        return _core.run([*argv, f"@level{level}"], project.root, {}, _core.Settings())

    assert run(53).ok
    assert "more than 256 response files" in run(52).stderr
    assert not run(0).ok
    with pytest.raises(_core.EngineError, match="more than 256 response files"):
        _core.Plan([*argv, "@level0"], cwd=project.root)


def test_profile(project):
    project.write("main.cpp", "int f(int);\nint g(int x) {\n  return x ? f(1) : 2;\n}\n")
    project.write("samples", "_Z1gi:9000000:9000000\n 1: 9000000\n")
    project.flags += ["-O2", "-gline-tables-only", "-fprofile-sample-use=samples"]
    project.require_noticed(lambda: project.write("samples", "_Z1gi:0:0\n 1: 0\n"))


def test_precompiled_header_of_the_user(project):
    project.run(project.compiler, "-fPIC", "-c", "include/rate.hpp", "-o", "rate.pch")
    project.write("main.cpp", "int rate() { return RATE; }\n")
    project.flags += ["-include-pch", "rate.pch"]
    project.require_noticed(lambda: project.write("include/rate.hpp", "#define RATE 22\n"))


def test_cpath(project):
    project.flags = []
    project.env = {"CPATH": "include"}
    project.write("other/rate.hpp", "#define RATE 2\n")
    project.require_noticed(lambda: project.env.update(CPATH="other"))


def test_library_path(project):
    project.write("main.cpp", "int extra(); int use() { return extra(); }\n")
    static_library(project, "one/libextra.a", 1)
    static_library(project, "two/libextra.a", 2)
    project.link_flags += ["-lextra", "--sysroot=/"]
    project.env = {"LIBRARY_PATH": "one"}
    project.require_noticed(lambda: project.env.update(LIBRARY_PATH="two"))


@pytest.mark.parametrize(
    ("name", "value"),
    [("CCC_OVERRIDE_OPTIONS", "+-O2"), ("CCC_OVERRIDE_OPTIONS", "# +-O2"), ("LD_RUN_PATH", "/x")],
)
def test_variable_of_the_process(project, monkeypatch, name, value):
    project.link_flags += ["--no-default-config", "-fuse-ld=bfd"]
    project.require_noticed(lambda: monkeypatch.setenv(name, value))


def test_a_variable_that_no_tool_reads_runs_nothing(project, monkeypatch):
    project.build()
    monkeypatch.setenv("GITHUB_RUN_ID", "2")
    assert project.stages_run() == project.stages_run("second-folder") == []


def test_no_variables_value_is_stored(project, own_cache):
    project.env = {"CPATH": "include", "SOURCE_DATE_EPOCH": "1", "API_TOKEN": "hunter2-hunter2"}
    project.write("bin/clang++", f'#!/bin/sh\n: $API_TOKEN\nexec {project.compiler} "$@"\n', True)
    project.compiler = "bin/clang++"
    project.check()
    kept = [path for path in own_cache.parent.rglob("*") if path.is_file()]
    assert len(kept) > 10
    assert not any(b"hunter2" in path.read_bytes() for path in kept)


def test_march_native_is_resolved_by_the_driver(project):
    project.flags += ["-march=native", "-O2"]
    stages = project.stages(project.check())
    assert "native" not in stages[0].argv


@pytest.mark.parametrize("macro", ["__TIME__", "__DATE__", "__TIMESTAMP__", "JOIN(__TI, ME__)"])
def test_date_and_time_are_never_reused(project, macro):
    project.write("main.cpp", f"#define JOIN(a, b) a##b\nconst char *built = {macro};\n")
    project.build()
    assert "host-compile" in project.stages_run()
    assert "host-compile" in project.stages_run("second-folder")


def test_the_time_moves_on(project):
    project.write("main.cpp", "const char *built = __TIME__;\n")
    project.build()
    before = project.files()
    time.sleep(1.1)
    project.build()
    assert project.files()["library.so"] != before["library.so"]


def test_a_fixed_date_is_reused_until_it_changes(project):
    project.write("main.cpp", "const char *built = __DATE__;\n")
    project.env = {"SOURCE_DATE_EPOCH": "0"}
    project.require_noticed(lambda: project.env.update(SOURCE_DATE_EPOCH="900000000"))


@pytest.mark.parametrize("flags", [["-g"], ["-g", "-gz"], ["--coverage"], ["-I$PWD/include"]])
def test_the_working_folder_in_an_output(project, flags):
    project.write("include/rate.hpp", "#define RATE 1\nconst char *file = __FILE__;\n")

    def move():
        project.root = project.root.rename(project.root.with_name("moved"))
        project.flags = [flag.replace("$PWD", str(project.root)) for flag in flags] + ["-Iinclude"]

    project.flags = [flag.replace("$PWD", str(project.root)) for flag in flags] + ["-Iinclude"]
    project.require_noticed(move)


@pytest.mark.parametrize(
    ("flags", "link_flags", "side_output"),
    [
        (["-MD"], [], "main.d"),
        (["-g", "-gsplit-dwarf"], [], "main.dwo"),
        (["-O2", "-fsave-optimization-record"], [], "main.opt.yaml"),
        (["-save-temps=obj"], [], "main.s"),
        (["--coverage"], [], "main.gcno"),
        (["-fstack-usage"], [], "main.su"),
        (["-g", "-grecord-command-line"], [], "main.o"),
    ],
)
def test_side_outputs_come_back(project, flags, link_flags, side_output):
    project.flags += flags
    project.link_flags += link_flags
    project.check()
    (project.root / "first-folder" / side_output).unlink()
    project.check()
    shutil.rmtree(project.root / "first-folder")
    project.check()
    project.check("second-folder")
    assert side_output in project.files("second-folder")


def test_a_library_without_a_name_is_linked_by_its_own_path(project):
    from offloadkit import _core

    def link(folder):
        project.build(folder)
        argv = [project.compiler, "-shared", "-nostdlib", "-Wl,--no-as-needed"]
        argv += [f"{folder}/library.so", "-o", f"{folder}/user.so"]
        assert _core.run(argv, project.root, {}, _core.Settings()).ok
        return project.files(folder)["user.so"]

    assert b"first-folder/library.so" in link("first-folder")
    assert b"second-folder/library.so" in link("second-folder")


def test_warnings_and_errors_are_shown_again(project):
    project.write("main.cpp", '#warning "mind this"\n')
    for folder in ("first-folder", "first-folder", "second-folder"):
        assert "mind this" in project.check(folder)[0].stderr
    project.flags += ["-Werror"]
    project.check()
    failed = project.check("second-folder")[0]
    assert (failed.reused, failed.culprit.tool) == (True, "clang")


def build_program(path, text, *flags):
    path.parent.mkdir(exist_ok=True)
    subprocess.run(["cc", "-x", "c", "-", *flags, "-o", path], input=text.encode(), check=True)


LINKER = """
#include <stdio.h>
#include <string.h>
const char *mark(void);
int main(int argc, char **argv) {
  while (strcmp(*argv++, "-o")) {}
  return fprintf(fopen(*argv, "w"), "%s %s", mark(), OWN) < 0;
}"""


@pytest.fixture
def tool(project):
    """Gives the project a linker that writes its own mark and that of a library that it loads."""
    folder = project.root / "tools"

    def library(mark, path=folder / "libmark.so"):
        build_program(path, f'const char *mark(void) {{ return "{mark}"; }}', "-shared", "-fPIC")

    def program(mark, path=folder / "ld"):
        search = f"-Wl,-rpath,{project.root}/early:$ORIGIN:{folder}"
        build_program(path, LINKER, f'-DOWN="{mark}"', f"-L{folder}", "-lmark", search)

    library("a")
    program("a")
    project.link_flags += [f"--ld-path={folder}/ld"]
    return folder, library, program


def test_rebuilt_tool(project, tool):
    _, _, program = tool
    project.require_noticed(lambda: program("b"))


def test_rebuilt_library_of_a_tool(project, tool):
    _, library, _ = tool
    project.require_noticed(lambda: library("b"))


def test_library_that_shadows_a_tools_own(project, tool):
    _, library, _ = tool
    project.require_noticed(lambda: library("b", project.root / "early/libmark.so"))


def test_rebuilt_tool_behind_a_script(project, tool):
    folder, _, program = tool
    program("a", folder / "real")
    project.write("tools/ld", '#!/bin/sh\n"$(dirname "$0")/real" "$@"\n', True)
    project.require_noticed(lambda: program("b", folder / "real"))


def test_link_to_an_equal_tool_in_another_place(project, tool):
    folder, library, program = tool
    for mark in "ab":
        library(mark, project.root / mark / "libmark.so")
        program("same", project.root / mark / "ld")

    def point(mark):
        (folder / "ld").unlink()
        (folder / "ld").symlink_to(f"../{mark}/ld")

    point("a")
    project.require_noticed(lambda: point("b"))


def test_a_static_tool_is_never_reused(project, tool):
    folder, _, _ = tool
    text = LINKER + 'const char *mark(void) { return ""; }'
    build_program(folder / "real", text, '-DOWN=""', "-static")
    project.write("tools/ld", f'#!/bin/sh\nexec {folder}/real "$@"\n', True)
    project.check()
    (link,) = [stage for stage in project.stages(project.build()) if not stage.reused]
    assert "cannot be traced" in link.reason


def test_script_around_the_compiler(project, monkeypatch):
    script = f'#!/bin/sh\nexport CPATH="$where"\nexec {project.compiler} -DRATE=%d "$@"\n'
    project.write("main.cpp", '#include "extra.hpp"\nint rate = RATE + EXTRA;\n')
    for number in (1, 2):
        project.write(f"folder{number}/extra.hpp", f"#define EXTRA {number}\n")
    project.compiler = str(project.write("bin/cxx", script % 1, True))
    monkeypatch.setenv("where", "folder1")
    project.require_noticed(lambda: project.write("bin/cxx", script % 5, True))
    shutil.rmtree(project.root / "second-folder")
    project.require_noticed(lambda: monkeypatch.setenv("where", "folder2"))


def test_another_compiler_earlier_in_path(project, monkeypatch):
    real, project.compiler = Path(project.compiler), "clang++"
    monkeypatch.setenv("PATH", f"{project.root}/bin:{real.parent}:{os.environ['PATH']}")
    script = f'#!/bin/sh\nexec {real} -O2 "$@"\n'
    project.require_noticed(lambda: project.write("bin/clang++", script, True))


def test_explanations_name_the_cause(project, monkeypatch):
    def reason():
        return next(stage.reason for stage in project.stages(project.build()) if not stage.reused)

    assert reason() == "it has not run before"
    project.write("include/rate.hpp", "#define RATE 2\n")
    assert reason() == "include/rate.hpp changed"
    project.write("main.cpp", '#include "rate.hpp"\nint other = RATE;\n')
    assert reason() == "main.cpp changed"
    project.write("shadow/rate.hpp", "#define RATE 3\n")
    assert reason() == "shadow appeared"
    project.flags += ["-O1"]
    assert reason().startswith("its arguments")

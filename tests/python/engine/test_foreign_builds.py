"""Builds that CMake or Make runs by itself, with the launcher or a stand-in for the compiler."""

import json
import os
import pty
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from offloadkit import _core

CASES = Path(__file__).parents[2] / "cases"
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.20)
project(scale CXX)
add_library(scale SHARED main.cpp)
target_include_directories(scale PRIVATE include)
target_compile_options(scale PRIVATE ${OFFLOAD})
target_link_options(scale PRIVATE ${OFFLOAD})
"""


def run(workspace, *argv, status=0, **variables):
    environment = os.environ | workspace.env | variables
    done = subprocess.run(argv, cwd=workspace.root, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def stand_in(workspace):
    done = run(workspace, "offloadkit", "stand-in", workspace.compiler, "-o", "stand ins é/")
    return done.stdout.strip()


def test_a_second_cmake_folder_runs_no_stage(sycl):
    project = sycl("nvptx")
    project.write("CMakeLists.txt", CMAKE_LISTS)
    options = [
        f"-DCMAKE_CXX_COMPILER={project.compiler}",
        f"-DOFFLOAD={';'.join(project.flags[:-2])}",
        *(f"-DCMAKE_CXX_{part}_LAUNCHER=offloadkit-launch" for part in ("COMPILER", "LINKER")),
    ]
    for folder in ("folder-one", "folder-two"):
        run(project, "cmake", "-G", "Ninja", "-B", folder, *options)
        run(project, "cmake", "--build", folder, OFFLOADKIT_RECORDS="records")
    first, second = (_core.read_records(path) for path in sorted(project.root.glob("*/records")))
    assert "device-assemble" in [stage.kind for stage in project.stages(first)]
    assert [(record.reused, record.children) for record in second] == [(True, [])] * 2
    project.write("include/rate.hpp", "#define RATE 4\n")
    assert "Building" in run(project, "cmake", "--build", "folder-two").stdout


def test_a_plan_from_another_folder_does_not_hide_a_folder_in_the_output(project):
    for flag in ("-g", "--coverage"):
        for name in ("folder-one", "folder-two"):
            folder = project.root / name
            folder.mkdir(exist_ok=True)
            argv = [project.compiler, flag, "-c", "-DRATE=1", project.write("a.cpp", "int f() {}")]
            assert _core.run(argv, folder, {}, _core.Settings()).ok
            assert bytes(folder) in (folder / "a.o").read_bytes()


@pytest.mark.parametrize("probe", ["--version", "-dumpmachine", "-v", "-print-resource-dir"])
def test_a_stand_in_answers_as_its_compiler(project, probe):
    real, ours = (run(project, path, probe) for path in (project.compiler, stand_in(project)))
    assert (ours.stdout, ours.stderr) == (real.stdout, real.stderr)


def test_a_stand_in_serves_make_also_behind_the_launcher(project):
    project.write("Makefile", "%.o: main.cpp\n\t$(OWN_CXX) -Iinclude -c $< -o $@\n")
    path = shlex.quote(stand_in(project))
    run(project, "make", "one.o", f"OWN_CXX={path}")
    assert _core.cache_statistics().stages_run == 1
    alone = {"OFFLOADKIT_POOL": "pool", "OFFLOADKIT_JOBS": "1"}
    run(project, "make", "two.o", f"OWN_CXX=offloadkit-launch {path}", **alone)
    assert (project.root / "one.o").read_bytes() == (project.root / "two.o").read_bytes()


def test_a_stand_in_replaces_no_other_file(project):
    command = ["offloadkit", "stand-in", project.compiler, "-o", "main.cpp"]
    assert "is no stand-in" in run(project, *command, status=2).stderr
    assert "RATE" in (project.root / "main.cpp").read_text()
    command = ["offloadkit", "stand-in", stand_in(project), "-o", "again"]
    assert "is a stand-in itself" in run(project, *command, status=2).stderr


def test_a_crash_is_reported_by_the_driver_and_its_files_remain(project):
    project.write("main.cpp", "#pragma clang __debug crash\n")
    argv = [project.compiler, "-fno-integrated-cc1", "-c", "main.cpp"]
    plain = subprocess.run(argv, cwd=project.root, capture_output=True, text=True)
    said = run(project, "offloadkit-launch", *argv, status=plain.returncode).stderr
    files = re.findall(r"diagnostic msg: (/.*)", said)
    assert [Path(file).exists() for file in files] == [True, True]


def test_colours_on_a_terminal_are_the_compilers(project):
    project.write("main.cpp", "int f() {}\n")

    def on_terminal(*launcher):
        reader, terminal = pty.openpty()
        argv = [*launcher, project.compiler, "-c", "main.cpp"]
        environment = os.environ | {"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "200"}
        subprocess.run(argv, cwd=project.root, env=environment, stderr=terminal, check=True)
        os.close(terminal)
        with os.fdopen(reader, "rb", buffering=0) as screen:
            return screen.read(4096)

    plain = on_terminal()
    assert b"\x1b[" in plain
    assert on_terminal("offloadkit-launch") == on_terminal("offloadkit-launch") == plain


def test_the_last_failure_of_a_make_build_is_named_and_packed(sycl):
    project = sycl("amdgcn:gfx900")
    shutil.copy(CASES / "unselectable_intrinsic.cpp", project.root / "main.cpp")
    compile_, link = (shlex.join(argv[1:]) for argv, _, _ in project.commands("."))
    project.write("Makefile", f"all:\n\t$(CXX) {compile_}\n\t$(CXX) {link}\n")
    search = f"{Path(project.compiler).parent}:{os.environ['PATH']}"
    make = ["make", f"CXX=offloadkit-launch {Path(project.compiler).name}"]
    run(project, *make, status=2, PATH=search, API_TOKEN="hunter2")

    named = run(project, "offloadkit", "triage", "--last", "--json", "-", status=1)
    (failure,) = json.loads(named.stdout)["failures"]
    assert (failure["kind"], failure["tool"]) == ("fatal-error", "lld")
    run(project, "offloadkit", "repro", "--last", "-o", "bug")
    replay = subprocess.run([project.root / "bug/replay.sh"], capture_output=True, text=True)
    assert "Cannot select" in replay.stdout + replay.stderr
    assert "hunter2" not in str([record.variables for record in _core.standing_failures()])


def test_a_failure_stands_only_in_its_folder_and_until_it_builds(project):
    argv = ["offloadkit-launch", project.compiler, "-c", "main.cpp", "-o", "main.o"]
    run(project, *argv, status=1)
    assert "rate.hpp" in run(project, "offloadkit", "triage", "--last", status=1).stdout
    elsewhere = ["offloadkit", "repro", "--build-dir", "include", "-o", "bug"]
    assert "no command in" in run(project, *elsewhere, status=2).stderr
    run(project, *argv, "-Iinclude")
    assert "no failures" in run(project, "offloadkit", "triage", "--last").stdout

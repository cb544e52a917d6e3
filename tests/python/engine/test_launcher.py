"""offloadkit-launch behaves as the compiler that it is put in front of."""

import os
import subprocess

import pytest

from offloadkit import _core


def run(project, *argv, launcher=("offloadkit-launch",), **options):
    done = subprocess.run([*launcher, *argv], cwd=project.root, capture_output=True, **options)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["--version"],
        ["-E", "main.cpp"],
        ["-fsyntax-only", "-Wmissing-prototypes", "main.cpp"],
        ["-S", "main.cpp", "-o", "-"],
        ["-x", "c++", "-", "-S", "-o", "-"],
        ["-c", "main.cpp", "-o", "/dev/null"],
        ["-c", "main.cpp", "-lunused"],
        ["-c", "absent.cpp"],
        ["-c", "main.cpp", "-o", "absent/main.o"],
        ["-c", "main.cpp", "-DRATE=", "-Werror"],
        ["-shared", "-labsent", "-nostdlib", "main.cpp"],
        ["-fsyntax-only", "-DRATE=", "-Werror", "main.cpp", "./main.cpp"],
        ["-S", "main.cpp", "@/dev/stdin"],
        ["@absent"],
        ["@loop"],
        [],
    ],
    ids=" ".join,
)
def test_output_and_status_are_the_compilers(project, arguments):
    project.write("loop", "@loop")
    argv = [project.compiler, *project.flags, *arguments]
    plain = run(project, *argv, launcher=(), input=b"int x;")
    assert run(project, *argv, input=b"int x;") == plain
    assert run(project, *argv, input=b"int x;") == plain


def test_outputs_that_the_driver_names_come_back(project):
    argv = [project.compiler, *project.flags, "-c", "main.cpp", "-MD"]
    run(project, *argv)
    outputs = {path: path.read_bytes() for path in project.root.glob("main.[od]")}
    for path in outputs:
        path.unlink()
    run(project, *argv)
    assert {path: path.read_bytes() for path in project.root.glob("main.[od]")} == outputs
    statistics = _core.cache_statistics()
    assert (len(outputs), statistics.stages_run, statistics.stages_reused) == (2, 1, 1)


@pytest.mark.parametrize("arguments", [["-c"], ["-shared", "-nostdlib", "-fuse-ld=lld"]])
def test_a_command_is_reused_whole_over_an_older_output(project, arguments):
    project.write("output", "older")
    argv = [project.compiler, *project.flags, *arguments, "main.cpp", "-o", "output"]
    first, second = (_core.run(argv, project.root, {}, _core.Settings()) for _ in range(2))
    assert first.children
    assert (second.reused, second.children) == (True, [])


def test_another_compiler_runs_as_it_is(project):
    assert run(project, "c++", *project.flags, "-c", "main.cpp") == (0, b"", b"")
    assert (project.root / "main.o").exists()
    assert _core.cache_statistics().stages_run == 0


def test_an_archive_is_added_to_and_not_replaced(project):
    for name in ("one.o", "two.o"):
        project.write(name, name)
    run(project, "ar", "rcD", "all.a", "two.o")
    (project.root / "all.a").unlink()
    run(project, "ar", "rcD", "all.a", "one.o")
    run(project, "ar", "rcD", "all.a", "two.o")
    assert run(project, "ar", "t", "all.a")[1] == b"one.o\ntwo.o\n"


def test_paths_that_are_not_text(project):
    name = b'caf\xe9 $x "q".cpp'
    (project.root / os.fsdecode(name)).write_text('#warning "\u00e9"\n')
    argv = [project.compiler, "-c", name, "-o", b"\xff.o"]
    plain = run(project, *argv, launcher=())
    assert run(project, *argv) == run(project, *argv) == plain
    assert _core.cache_statistics().stages_reused == 1


def test_without_a_folder_for_temporary_files_the_compiler_still_runs(project):
    environment = os.environ | {"TMPDIR": "/proc/absent"}
    assert run(project, project.compiler, "-Iinclude", "-c", "main.cpp", env=environment)[0] == 0


def test_the_newest_record_of_each_output_is_left_where_asked(project):
    environment = os.environ | {"OFFLOADKIT_RECORDS": "records"}
    argv = [project.compiler, *project.flags, "-c", "main.cpp", "-o"]
    run(project, *argv, "one.o", env=environment)
    run(project, *argv, "two.o", env=environment)
    project.write("main.cpp", "broken")
    run(project, *argv, "one.o", env=environment)
    two, one = _core.read_records(project.root / "records")
    assert (two.argv, two.ok) == ([*argv, "two.o"], True)
    assert (one.culprit.kind, one.exit_code) == ("host-compile", 1)
    assert _core.standing_failures() == []


def test_launchers_that_name_one_pool_share_its_places(fake):
    environment = os.environ | {"OFFLOADKIT_POOL": "pool", "OFFLOADKIT_JOBS": "1"}
    launchers = []
    for number in range(3):
        source = fake.write(f"part{number}.cpp", "log log\nnap 0.2\n")
        argv = ["offloadkit-launch", fake.compiler, "-c", source, "-o", f"{number}.o"]
        launchers.append(subprocess.Popen(argv, cwd=fake.root, env=environment))
    assert [launcher.wait() for launcher in launchers] == [0, 0, 0]
    assert (fake.root / "log").read_text() == "start\nend\n" * 3


@pytest.mark.parametrize(
    ("argv", "variables", "status", "message"),
    [
        ([], {}, 2, b"usage"),
        (["absent-compiler", "-c", "x.c"], {}, 127, b"absent-compiler"),
        (["cc"], {"OFFLOADKIT_CACHE_SIZE": "much"}, 2, b"OFFLOADKIT_CACHE_SIZE: 'much'"),
    ],
)
def test_wrong_usage_is_named(project, argv, variables, status, message):
    ending, _, said = run(project, *argv, env=os.environ | variables)
    assert ending == status
    assert message in said

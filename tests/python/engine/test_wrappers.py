"""Scripts around a compiler, and other things that happen beside a command."""

import os
import pty
import signal
import socket
import subprocess

import pytest

from offloadkit import _core


def launch(project, *argv, **options):
    return subprocess.run(["offloadkit-launch", *argv], cwd=project.root, timeout=120, **options)


def wrap(project, script):
    path = project.write("bin/clang++", f"#!/bin/sh\nreal={project.compiler}\n{script}\n", True)
    project.compiler = str(path)


def test_a_variable_named_in_a_file_that_a_script_reads(project, monkeypatch):
    project.write("flags.conf", 'flags="-DLEVEL=$level"\n')
    project.write("main.cpp", "int level = LEVEL;\n")
    wrap(project, '. ./flags.conf; exec $real $flags "$@"')
    monkeypatch.setenv("level", "1")
    project.require_noticed(lambda: monkeypatch.setenv("level", "2"))


def test_a_compiler_behind_a_socket_is_never_reused(project):
    with socket.socket(socket.AF_UNIX) as server:
        address = f"\0offloadkit-test-{os.getpid()}"
        server.bind(address)
        server.listen()
        client = f"socket(S, 1, 1, 0); connect(S, pack('Sxa*', 1, '{address[1:]}')); exit 1;"
        project.write("bin/clang++", f"#!/usr/bin/perl\n{client}", True)
        project.compiler = "bin/clang++"
        project.build()
        assert "talks to a server" in project.build()[0].children[0].reason


def test_a_scripts_umask_reaches_its_children(project):
    wrap(project, 'umask 077; exec $real "$@"')
    project.build()
    assert (project.root / "first-folder/main.o").stat().st_mode & 0o777 == 0o600


def test_a_stopped_command_leaves_a_source_that_its_script_edited(fake):
    wrap(fake, 'sed -i s/text/edited/ main.cpp; touch begun; sleep 100; exec $real "$@"')
    argv = ["offloadkit-launch", fake.compiler, "-c", "main.cpp", "-o", "main.o"]
    launcher = subprocess.Popen(argv, cwd=fake.root)
    fake.await_file("begun")
    launcher.terminate()
    assert launcher.wait() == -signal.SIGTERM
    assert (fake.root / "main.cpp").read_text() == "edited\n"


def test_another_programs_output_is_not_taken_for_the_commands(fake):
    fake.write("pause.cpp", "touch written\nawait overwritten\n")
    wrap(fake, '$real "$@"; $real -c pause.cpp -o pause.o')
    argv = [fake.compiler, "-c", "main.cpp", "-o", "main.o"]
    launcher = subprocess.Popen(["offloadkit-launch", *argv], cwd=fake.root)
    fake.await_file("written")
    fake.write("main.o", "another's")
    fake.write("overwritten", "")
    assert launcher.wait() == 0
    launch(fake, *argv)
    assert (fake.root / "main.o").read_text() == "text\n"


def test_children_that_start_together_share_one_place(fake):
    fake.write("one.cpp", "nap 0.2\n")
    fake.write("two.cpp", "nap 0.3\n")
    wrap(fake, "$real -cc1 one.cpp -o one.o & $real -cc1 two.cpp -o two.o; wait")
    environment = os.environ | {"OFFLOADKIT_JOBS": "1"}
    assert launch(fake, fake.compiler, "-c", "main.cpp", env=environment).returncode == 0


def test_nobody_waits_for_a_suspended_twin(fake, monkeypatch):
    monkeypatch.setenv("OFFLOADKIT_MEMORY", "3")
    fake.write("main.cpp", "touch begun\nawait go\n")
    first = fake.start_build()
    fake.await_file("begun")
    first.send_signal(signal.SIGSTOP)
    fake.write("go", "")
    try:
        assert fake.start_build("second-folder").wait(timeout=120) == 0
    finally:
        first.send_signal(signal.SIGCONT)
    assert first.wait() == 0


def test_an_options_value_that_equals_the_output_folder(project):
    for stack in ("execstack", "noexecstack"):
        project.link_flags = ["-shared", "-nostdlib", "-z", stack]
        project.check(stack)


def test_an_output_that_is_a_link_is_written_through(project):
    (project.root / "map").symlink_to("target")
    argv = [project.compiler, *project.flags, *project.link_flags, "main.cpp", "-Wl,-Map=map"]
    for _ in range(2):
        project.write("target", "")
        launch(project, *argv, check=True)
        assert (project.root / "map").is_symlink()
        assert (project.root / "target").read_text()


@pytest.mark.parametrize("output", [[], ["-omain.o"]])
def test_a_failed_compile_removes_the_old_object(project, output):
    argv = [project.compiler, *project.flags, "-c", "main.cpp", *output]
    for _ in range(2):
        project.write("main.o", "old")
        project.write("main.cpp", "broken")
        launch(project, *argv, capture_output=True)
        assert not (project.root / "main.o").exists()


def test_a_diagnostic_names_this_checkout(project):
    argv = [project.compiler, "-fdiagnostics-absolute-paths", "-c", "../source/a.cpp", "-o", "a.o"]
    for checkout in ("one", "two"):
        source = project.write(f"{checkout}/source/a.cpp", "#warning here\n")
        (project.root / checkout / "build").mkdir()
        assert (
            str(source)
            in _core.run(argv, project.root / checkout / "build", {}, _core.Settings()).stderr
        )


def test_a_tool_built_with_the_address_sanitizer(project):
    project.write("ld.c", "int main(void) { return 0; }\n")
    project.run("gcc", "-fsanitize=address", "ld.c", "-o", "ld")
    argv = [project.compiler, f"--ld-path={project.root}/ld", *project.flags, "main.cpp"]
    assert launch(project, *argv).returncode == 0


def test_a_terminal_gets_colours(project):
    project.write("main.cpp", "#warning here\n")
    reader, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    launch(project, project.compiler, "-c", "main.cpp", stderr=terminal, env=environment)
    assert b"\x1b[" in os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)

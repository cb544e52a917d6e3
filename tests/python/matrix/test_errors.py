"""What users can cure gives status 2, the cause and the cure, and no traceback."""

import sys

import pytest

from offloadkit.cli import main

APP = 'project.executable("app", ["main.cpp"]'


@pytest.fixture
def refusal(workspace, capsys, monkeypatch):
    workspace.write({"main.cpp": "int main() {}", "kernel.hpp": ""})
    monkeypatch.chdir(workspace.folder)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def message(*arguments):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        assert status == 2
        assert not (workspace.folder / "build").exists()
        return capsys.readouterr().err

    return message


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("build main.cpp --targets nvtpx", "unknown target 'nvtpx'; did you mean 'nvptx'?"),
        ("build main.cpp --modes relase", "unknown mode 'relase'; did you mean 'release'?"),
        ("build main.cpp --drivers ,", "the list is empty"),
        ("build main.cpp --axis math=fast", "declare it in a config"),
        ("build main.cpp --toolchain /no/icpx", "run `offloadkit toolchain install`"),
        ("build mian.cpp", "did you mean 'main.cpp'?"),
        ("build kernel.hpp", "kernel.hpp is not a C or C++ source"),
        ("build .", "is a folder; write '*.cpp'"),
        ("build", "there is no offloadfile.py"),
        ("build -C nowhere", "nowhere is no folder"),
        ("build main.cpp --build-dir main.cpp", "is a file"),
        ("build main.cpp --json nowhere/a.json", "there is no folder nowhere"),
        ("build main.cpp --trace .", "is a folder"),
        ("build main.cpp -j 0", "not a number from 1"),
        ("build main.cpp --time-limit soon", "write it like 90s"),
        ("build main.cpp -O3", "put compiler flags after --"),
        ("build main.cpp -- -fsycl-targets=spir64", "name targets with --targets"),
        ("plan main.cpp -- -I", "-I lacks its value"),
        ("cache --size 1G", "--size goes with prune"),
        ("biuld", "did you mean 'build'?"),
    ],
)
def test_wrong_usage_names_the_cure(refusal, arguments, words):
    assert words in refusal(*arguments.split())


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('Matrix(["amdgnc"])', "did you mean 'amdgcn'?"),
        ('Matrix(mode=["debug"])', "did you mean 'modes'?"),
        ('Matrix(modes="debug")', "write ['debug']"),
        ("Matrix(drivers=[])", "drivers is empty"),
        ('Matrix(axes={"mode": ["x"]})', "cannot be the name of an axis"),
        ('Matrix(axes={"size": ["../x"]})', "cannot be the name of a value"),
        (f'project = Project(Matrix(toolchains=["absent"])); {APP})', "toolchain install"),
        ('project.executable("app", ["gone/*.cpp"])', "there is no source gone/*.cpp"),
        ('project.executable("app", lambda cell: ["mian.cpp"])', "did you mean 'main.cpp'?"),
        ('project.executable("../app", ["main.cpp"])', "cannot be the name of an artifact"),
        ('project.executible("app", ["main.cpp"])', "did you mean 'executable'?"),
        (f"{APP}); {APP})", "choose another name"),
        (f'{APP}, links=["m"])', 'link_flags=["-lm"]'),
        (f'{APP}, flags="-Wall -O3")', "write ['-Wall', '-O3']"),
        (f'{APP}, flags=["-Wall -O3"])', "write ['-Wall', '-O3']"),
        (f'{APP}, flags={{"-Wall"}})', "must be a list"),
        (f'{APP}, defines=["-DN"])', "does not define a macro"),
        (f"{APP}, flags=lambda cell: None)", "flags must be a list"),
        (f"{APP}, flags=lambda cell: [cell.moed])", "did you mean 'mode'?"),
        (f'{APP}, flags=lambda cell: ["-g"] * cell.matches(mode="debgu"))', "mean 'debug'?"),
        ('project.exclude(targets="nvptx")', "did you mean 'target'?"),
        ('project.xfail(reason="slow")', "add kind= or signature="),
        ('project.xfail(kind="asertion", reason="")', "did you mean 'assertion'?"),
        ('project.xfail(signature="abc", reason="")', "is no signature"),
        ("project.executable(", "SyntaxError"),
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(0)", "SystemExit"),
    ],
)
def test_an_error_in_the_config_quotes_its_line(workspace, refusal, line, words):
    workspace.configure(line)
    message = refusal("build")
    assert "offloadfile.py:3: " in message
    assert f"3 | {line}" in message
    assert words in message


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("", "add `project = Project(Matrix(...))`"),
        ("project = Project()", "add `from offloadkit import Project`"),
        ("from offloadkit import *\na, b = Project(), Project()", "several projects"),
        ("from offloadkit import *\nproject = Project()", "has nothing to build"),
    ],
)
def test_a_config_has_one_project_with_something_to_build(workspace, refusal, config, words):
    workspace.write({"offloadfile.py": config})
    assert words in refusal("build")


def test_a_config_saved_on_windows_keeps_its_line_numbers(workspace, refusal):
    config = "\ufefffrom offloadkit import Matrix\r\n# é\r\nMatrix(['nvtpx'])\r\n"
    (workspace.folder / "offloadfile.py").write_bytes(config.encode())
    assert "offloadfile.py:3: unknown target" in refusal("build")

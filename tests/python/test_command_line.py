"""Help, misspelt words and shell completion."""

import re
import shlex
import subprocess
import sys

import pytest

from offloadkit.cli import COMMANDS, main, parse


def help_of(words, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*words, "--help"])
    return capsys.readouterr().out


@pytest.mark.parametrize("command", [*COMMANDS, "toolchain install"])
def test_help_fits_80_columns_and_ends_with_an_example_that_parses(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = help_of(command.split(), capsys).splitlines()
    assert max(map(len, lines)) <= 80
    assert lines[-1].startswith(f"example: offloadkit {command}")
    parse(shlex.split(lines[-1])[2:])


def test_the_list_of_commands_gives_each_one_line(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    listed = re.findall(r"^    ([\w-]+) +(\S.*)$", help_of([], capsys), re.MULTILINE)
    assert listed == [(name, summary) for name, (summary, _) in COMMANDS.items()]


def test_help_is_a_command_too(capsys):
    assert help_of(["help", "lint"], capsys) == help_of(["lint"], capsys)


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("biuld", "did you mean 'build'?"),
        ("build a.cpp --target=nvptx", "did you mean --targets?"),
        ("inspect app --Extract out", "did you mean --extract?"),
        ("build a.cpp -ffast-math", "put compiler flags after --"),
        ("inspect app other", "unexpected argument other; see `offloadkit inspect --help`"),
    ],
)
def test_a_wrong_word_gets_a_cure(line, cure, capsys):
    assert main(line.split()) == 2
    assert cure in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "content"),
    [
        ("lint --json a.ll b.ll", b"; IR"),
        ("build --trace main.cpp b.cpp", b"int main() {}"),
        ("test --junit a.test b.test", b"RUN: true"),
        ("inspect --json app other", b"\x7fELF"),
    ],
)
def test_an_input_is_not_overwritten_by_a_result(line, content, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / line.split()[2]).write_bytes(content)
    assert main(line.split()) == 2
    assert f"would overwrite {file.name}" in capsys.readouterr().err
    assert file.read_bytes() == content


def test_advice_on_a_failure_fits_80_columns(tmp_path, capsys):
    (tmp_path / "log").write_text("LLVM ERROR: Cannot select: t1\n")
    assert main(["triage", str(tmp_path / "log")]) == 1
    printed = capsys.readouterr().out
    assert "reduce the input and report it." in " ".join(printed.split())
    assert max(map(len, printed.splitlines())) <= 80


def test_no_help_loads_a_heavy_module():
    program = (
        "import sys, offloadkit.cli; offloadkit.cli.main_parser(whole=True); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "offloadkit.cli.bisect" in loaded
    heavy = {"rich", "rattler", "asyncio", "shtab", "jinja2", "dask", "distributed", "fsspec"}
    assert not heavy.intersection(loaded)


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("bi", ["bisect"]),
        ("build --mo", ["--modes"]),
        ("test --targets spir64_", ["spir64_gen", "spir64_x86_64"]),
        ("toolchain install --y", ["--yes"]),
        ("build -C s", ["some folder"]),
        ("inspect s", ["saxpy.o", "some folder"]),
    ],
)
def test_bash_completes(line, offers, tmp_path, capsys):
    (tmp_path / "some folder").mkdir()
    (tmp_path / "saxpy.o").touch()
    assert main(["completion", "bash"]) == 0
    script = f"""{capsys.readouterr().out}
        COMP_WORDS=(offloadkit {line}) COMP_CWORD={len(line.split())}
        _shtab_offloadkit
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    printed = subprocess.check_output(["bash"], input=script, cwd=tmp_path, text=True)
    assert sorted(printed.splitlines()) == offers

"""What `build` and `test` show on GitHub, and what they keep from the runner."""

import json

import pytest

CONFIG = 'from offloadkit import Matrix, Project\nproject = Project(Matrix(["spir64"]))\n'
BUILD = "offloadkit build --targets spir64 --shared"
LOOKALIKES = [
    "::add-mask::a",
    " \t::error::b",
    "\u00a0\u3000::stop-commands::c",
    "text\r::warning::d",
    "in the middle ##[error]e ###[[ ##[set-output name=f;]g",
]


def test_an_error_is_annotated_once_with_its_path_from_the_workspace(github):
    github.write({"lib/a,b:c 100%.cpp": "\nint f() { return missing; }\n#error 50%0A off\n"})
    done = github.shell(f"cd lib; {BUILD} --drivers old,new a,b*.cpp")
    first, second = done.commands
    assert first.properties == {
        "file": "lib/a,b:c 100%.cpp",
        "line": "1",
        "col": "18",
        "title": "source-error in clang",
    }
    assert first.message.splitlines()[:2] == [
        "use of undeclared identifier 'missing'",
        "in spir64-release-old, spir64-release-new",
    ]
    assert (second.properties["line"], second.message.splitlines()[0]) == ("2", "50%0A off")
    assert "| `spir64` | **✕ failed** | **✕ failed** |" in done.summary


def test_an_error_in_a_foreign_header_is_annotated_on_the_line_that_led_there(github):
    (github.root / "foreign.hpp").write_text("template <class T> void use() { T::absent(); }")
    github.write({"main.cpp": '#include "../foreign.hpp"\n\nvoid f() { use<int>(); }'})
    assert github.shell(f"{BUILD} main.cpp").places == [("main.cpp", "3")]


def test_a_failure_without_a_line_is_annotated_on_its_source(github):
    github.write({"main.cpp": "int x;"})
    assert github.shell(f"{BUILD} main.cpp -- -fno-such-flag").places == [("main.cpp", None)]


def test_tests_are_annotated_on_the_check_or_run_line_unless_expected_to_fail(github):
    github.write(
        {
            "t/check.test": "RUN: echo no | FileCheck %s\n\nCHECK: yes",
            "t/expected.test": "XFAIL: *\nRUN: false",
            "t/run.test": "RUN: true\nRUN: false",
            "t/surprise.test": "XFAIL: *\nRUN: true",
        }
    )
    done = github.shell("offloadkit test t --targets spir64")
    assert done.places == [("t/check.test", "3"), ("t/run.test", "2"), ("t/surprise.test", None)]


def test_an_error_in_the_config_is_annotated_on_its_line(github):
    github.write({"offloadfile.py": CONFIG + "project.exclude(mode='fast')"})
    assert github.shell("offloadkit build").places == [("offloadfile.py", "3")]


def test_the_last_annotation_that_github_shows_counts_the_rest(github):
    github.write({"main.cpp": "".join(f"#error number {n}\n" for n in range(12))})
    *shown, rest = github.shell(f"{BUILD} main.cpp").commands
    assert [command.properties["line"] for command in shown] == [*"123456789"]
    assert rest.message.startswith("3 more")


@pytest.mark.parametrize("room", [50, 700])
def test_the_summary_stays_within_the_limit_of_a_step(github, room):
    github.write({"main.cpp": "#error broken"})
    fill = f'head -c {2**20 - room} /dev/zero >"$GITHUB_STEP_SUMMARY"'
    summary = github.shell(f"{fill}; {BUILD} main.cpp").summary
    assert len(summary.encode()) <= 2**20
    assert ("1 failed" in summary) == (room > 50)


@pytest.mark.parametrize("redirection", ["", "2>&1"])
def test_nothing_that_a_config_compiler_or_test_prints_is_a_command(github, redirection):
    text = "\n".join(LOOKALIKES)
    github.write(
        {
            "offloadfile.py": CONFIG + "import os; os.system('cat said; cat said >&2')",
            "said": f"\ufeff{text}",
            "t/compile.cpp": "// RUN: %{build} -c -o %t\n#error ##[error]h\n"
            '#pragma message("\\n::add-mask::i")',
            "t/print.test": "RUN: cat %S/../said\nRUN: not cat %S/../said",
        }
    )
    script = f"offloadkit test t -v {redirection}"
    unguarded = github.shell(script, OFFLOADKIT_GITHUB="0")
    assert {"add-mask", "stop-commands", "warning"} <= {c.name for c in unguarded.commands}
    assert not unguarded.summary

    done = github.shell(script)
    assert done.places == [("t/compile.cpp", "2"), ("t/print.test", "2")]
    assert len(done.commands) == 2
    assert r"\::add-mask::a" in done.log
    assert r"##\[error]h" in done.log


def test_a_compilers_warning_is_no_command_and_json_keeps_its_value(github):
    github.write({"main.cpp": '#pragma message("\\n::add-mask::a ##[error]b")'})
    done = github.shell(f"{BUILD} main.cpp --json - -- '-I##[error]c'")
    assert "add-mask::a" in done.log
    assert done.commands == []
    assert "-I##[error]c" in json.loads(done.stdout)["cells"][0]["commands"][0]["argv"]


def test_a_child_that_lives_on_neither_holds_the_command_up_nor_cuts_its_output(github):
    child = "import subprocess; subprocess.Popen(['sh', '-c', 'read word <fifo'])\n"
    github.write({"offloadfile.py": CONFIG + child + "print('line\\n' * 100_000, end='open')"})
    done = github.shell("mkfifo fifo; offloadkit matrix; echo >fifo")
    assert done.log.endswith("line\n" * 100_000 + "open\n")


def test_output_that_cannot_be_written_fails_the_command(github):
    assert not github.shell("offloadkit matrix --github >/dev/full").ok


def test_a_reader_that_leaves_early_ends_the_command(github):
    github.write({"offloadfile.py": CONFIG + "while True: print('more')"})
    assert github.shell("offloadkit build | head -1").stdout == "more\n"

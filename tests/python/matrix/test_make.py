"""Make projects as a matrix, on the real compiler."""

import signal
import subprocess
import time

import pytest

# It knows of no header, and hides the objects of its library in an archive.
MAKEFILE = """
KERNEL_CXX = false
FLAGS = -fsycl -I$(CURDIR)/shadow -I$(CURDIR)/include {flags}
app: main.o libmore.a
\t$(KERNEL_CXX) $(FLAGS) main.o -Wl,--whole-archive libmore.a -Wl,--no-whole-archive -o $@
libmore.a: $(patsubst %.c,%.o,$(wildcard *.c))
\tar rc $@ $^
%.o: %.cpp
\t$(KERNEL_CXX) $(FLAGS) -c $(CURDIR)/$< -o $@
{more}
"""
GREETING = (
    '#include <stdio.h>\n__attribute__((constructor)) static void f(void) { printf("hi "); }\n'
)


@pytest.fixture
def make(bare):
    def describe(flags="", more="", variables='{"KERNEL_CXX": cell.cxx}', goals=()):
        bare.write({"app/Makefile": MAKEFILE.format(flags=flags, more=more)})
        bare.configure(f'project.make("app", variables=lambda cell: {variables}, goals={goals})')
        return bare

    return describe


@pytest.fixture
def printed(output_of):
    return lambda build: output_of(*build.cell["outputs"])


def test_the_private_copy_follows_edits_and_deletions(make, printed, contents):
    workspace = make()
    tree = workspace.folder / "app"
    before = contents(tree)
    assert printed(workspace.build()) == "3"
    assert contents(tree) == before
    assert "compile" not in workspace.build().text

    workspace.write({"app/include/rate.hpp": "#ifndef RATE\n#define RATE 4\n#endif\n"})
    assert printed(workspace.build()) == "4"
    workspace.write({"app/shadow/rate.hpp": "#define RATE 5\n", "app/greet.c": GREETING})
    assert printed(workspace.build()) == "hi 5"
    (tree / "greet.c").unlink()
    (tree / "shadow/rate.hpp").unlink()
    assert printed(workspace.build()) == "4"
    assert printed(make("-DRATE=6").build()) == "6"


def test_the_users_flags_reach_each_language_that_they_are_for(make, output_of):
    workspace = make(more="main.o: tool\ntool:\n\t$(CC) more/tool.c -o $@")
    workspace.write({"app/more/tool.c": "int main(void) { int class = 0; return class; }"})
    cell = workspace.build("--", "-std=c++20", "-DRATE=__cplusplus/100", "-lm", "-w").cell
    assert output_of(cell["outputs"][-1]) == "2020"


def test_a_header_that_the_build_makes_again_reaches_its_readers(make, printed):
    rule = (
        "main.o: | shadow/rate.hpp\nshadow/rate.hpp: rate.json\n\techo '#define RATE' `cat $<` >$@"
    )
    workspace = make(more=rule)
    for rate in "78":
        workspace.write({"app/rate.json": rate})
        assert printed(workspace.build()) == rate


def test_an_edit_reaches_an_object_that_no_rule_names(make, printed):
    workspace = make()
    rules = (
        "app: main.a\n\t$(CXX) -fsycl main.a -o$@\n"
        "main.a:\n\t$(CXX) -fsycl -Iinclude -c main.cpp && ar rc $@ main.o\n"
    )
    workspace.write({"app/Makefile": rules})
    assert printed(workspace.build()) == "3"
    workspace.write({"app/include/rate.hpp": "#define RATE 4\n"})
    assert printed(workspace.build()) == "4"


def test_what_a_makefile_reads_itself_makes_it_build_again(make, printed):
    workspace = make("-DRATE=$(shell cat rate.json)$(DETERMINISTIC)")
    for rate, variable in (("1", "1"), ("2", "1"), ("2", "3")):
        workspace.write({"app/rate.json": rate})
        assert printed(workspace.build(env={"DETERMINISTIC": variable})) == rate + variable


def test_what_a_failed_recipe_left_does_not_pass_for_its_output(make):
    workspace = make(more="table:\n\tfalse >$@", goals=["app", "table"])
    for _ in range(2):
        workspace.build(status=1)


def test_response_files_are_read_as_the_driver_reads_them(make):
    workspace = make("@outer.rsp")
    workspace.write({"app/outer.rsp": "@inner.rsp", "app/inner.rsp": "-O0 '-w"})
    assert "mode with -O0" in workspace.build(status=1).cell["failure"]["message"]


def test_cells_share_stages_though_each_has_its_own_copy(make):
    workspace = make()
    matrix = ("--targets", "amdgcn", "--modes", "debug", "--drivers", "old,new")
    cells = workspace.build(*matrix).cells.values()
    kinds = [stage["kind"] for cell in cells for stage in workspace.stages_run(cell)]
    assert kinds.count("device-compile") == 1


@pytest.mark.parametrize("folder", ["build", "app/é"])
def test_file_names_in_a_program_are_those_of_the_users_tree(make, printed, folder):
    workspace = make(variables='{"KERNEL_CXX": cell.cxx.name}')
    workspace.write(
        {
            "app/main.cpp": '#include <cstdio>\nint main() { std::printf("%s", __FILE__); }',
            "app/Makefile": 'app:\n\t$(KERNEL_CXX) -fsycl -c "$(CURDIR)/main.cpp"\n'
            "\t$(KERNEL_CXX) -fsycl main.o -o app\n",
        }
    )
    assert printed(workspace.build("--build-dir", folder)) == f"{workspace.folder}/app/main.cpp"
    assert "compile" not in workspace.build("--build-dir", folder).text


def test_a_build_folder_that_a_recipe_would_split_is_refused(make):
    done = make().offloadkit("build", "--build-dir", "two words")
    assert done.returncode == 2
    assert "has ' ' in it" in done.stderr


def test_what_the_users_own_build_left_is_made_again(make, printed, contents):
    workspace = make()
    tree = workspace.folder / "app"
    (tree / "output").symlink_to(tree / "shadow")
    subprocess.run(["make", "KERNEL_CXX=c++", "FLAGS=-w -Iinclude -DRATE=9"], cwd=tree, check=True)
    make(more="main.o: output/note\noutput/note:\n\ttouch $@")
    before = contents(tree)
    assert printed(workspace.build()) == "3"
    assert contents(tree) == before


def test_a_project_that_ignores_the_cells_compiler_fails_with_the_cause(make):
    workspace = make(variables='{"KERNEL_CXX": "c++", "FLAGS": "-w -Iinclude"}')
    assert workspace.build(status=1).cell["failure"]["message"] == (
        "no offload command was seen: the project never called the cell's compiler"
    )


def test_a_failed_recipe_is_named_and_a_failed_compile_is_the_compilers(make):
    workspace = make(more="tables:\n\t@echo no table; exit 3", goals=["app", "tables"])
    failure = workspace.build(status=1).cell["failure"]
    assert (failure["message"], failure["stage"]) == (
        "the command that makes tables failed",
        "build",
    )
    assert "no table" in failure["lines"]
    workspace.write({"app/main.cpp": "broken"})
    assert workspace.build(status=1).cell["failure"]["kind"] == "source-error"


def test_a_half_written_file_does_not_survive_an_interrupt(make, printed):
    recipe = (
        ".PRECIOUS: shadow/rate.hpp\nmain.o: shadow/rate.hpp\nshadow/rate.hpp:\n"
        "\tprintf '#define RATE 1' >$@; test -e ../../../waited || "
        "{ touch ../../../waited; sleep 600; }; echo 7 >>$@"
    )
    workspace = make(more=recipe)
    process = workspace.start("build")
    while not (workspace.folder / "waited").exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert workspace.finish(process, patience=60).returncode == 130
    assert printed(workspace.build()) == "17"


def test_the_example_computes_the_right_value(workspace, output_of):
    workspace.copy("configs/make")
    cell = workspace.build("--targets", "spir64", "--modes", "release").cell
    assert output_of(cell["outputs"][-1]) == "the ramp ends at 297\n"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('project.make("app", variables=["A=1"])', "variables must be a dict"),
        ('project.make("app", env=lambda cell: {"A": cell.cxxx})', "did you mean 'cxx'?"),
        ('project.make("app", subfolder="..")', "is outside"),
        ('project.make("app", unchecked=["arch"])', "unknown axis 'arch'"),
        ('project.make("app"); project.executable("a", ["app/main.cpp"])', "a second config"),
    ],
)
def test_a_fault_in_the_config_is_shown_with_its_line(make, line, words):
    workspace = make()
    workspace.configure(line)
    done = workspace.offloadkit("build")
    assert done.returncode == 2
    assert words in done.stderr
    assert "offloadfile.py:3" in done.stderr


@pytest.mark.parametrize("folder", ["my builds", "$out"])
def test_a_build_folder_that_make_would_split_is_refused(make, folder):
    done = make().offloadkit("build", "--build-dir", folder)
    assert done.returncode == 2
    assert "name another folder with --build-dir" in done.stderr

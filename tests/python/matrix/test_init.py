"""The first config, as `offloadkit init` writes it."""

import codecs

import pytest

from offloadkit.cli import main
from offloadkit.config import Overrides, expand, load_project
from offloadkit.config.languages import Languages

MAIN = "int main() {}\n"


@pytest.fixture
def init(workspace):
    """Writes files and a config, and gives each artifact's sources, includes and links."""

    def run(files, *options):
        workspace.write(files)
        assert main(["init", "-C", str(workspace.folder), *options]) == 0
        project = load_project(workspace.folder)
        cell = expand(project, Overrides(), portable=True)[0]
        return project, {
            artifact.file.replace(workspace.folder.name, "PROJECT"): [
                *artifact.sources(cell),
                *artifact.recipe.includes(cell),
                *project.recipe.includes(cell),
                *(["linked"] if artifact.libraries else []),
            ]
            for artifact in project.artifacts.values()
        }

    return run


def test_one_main_makes_one_program_that_builds_and_runs(workspace, init, output_of):
    main = '#include <kit/rate.hpp>\nextern "C" int puts(const char *);\n'
    init(
        {
            "src/main.cpp": main + "int main() { puts(rate()); }",
            "src/rate.cpp": '#include "table.cpp"\nconst char *rate() { return table; }',
            "src/table.cpp": 'const char *table = "fast";',
            "include/kit/rate.hpp": "const char *rate();",
        },
        "--targets=SPIR64",
    )
    (program,) = workspace.build().cell["outputs"]
    assert output_of(program) == "fast\n"


def test_sources_without_main_make_a_shared_library(init):
    hidden = '// int main() {}\n/* int main() {} */ char *text = "int main() {}"; int main();'
    assert init({"a.cpp": hidden, "b.c": ""})[1] == {"libPROJECT.so": ["a.cpp", "b.c"]}


def test_samples_keep_their_own_sources_and_headers_and_share_the_rest(init):
    files = {"shared/timer.cpp": "", "shared/timer.h": ""}
    for name in ("blur", "sort"):
        files[f"{name}/main.cpp"] = f'#include "kernel.h"\n#include "timer.h"\n{MAIN}'
        files |= {f"{name}/kernel.cpp": "", f"{name}/inc/kernel.h": ""}
    assert init(files)[1] == {
        "libPROJECT.a": ["shared/timer.cpp", "-Ishared"],
        "blur": ["blur/kernel.cpp", "blur/main.cpp", "-Iblur/inc", "-Ishared", "linked"],
        "sort": ["sort/kernel.cpp", "sort/main.cpp", "-Isort/inc", "-Ishared", "linked"],
    }


def test_a_source_whose_header_another_program_uses_goes_into_the_library(init):
    files = {"src/main.cpp": MAIN, "src/fft.cpp": "", "src/fft.h": "", "src/cli.cpp": ""}
    assert init(files | {"bench/main.cpp": f'#include "../src/fft.h"\n{MAIN}'})[1] == {
        "libPROJECT.a": ["src/fft.cpp"],
        "bench": ["bench/main.cpp", "linked"],
        "PROJECT": ["src/cli.cpp", "src/main.cpp", "linked"],
    }


def test_programs_of_one_name_get_different_names(init):
    assert [*init(dict.fromkeys(["a/x.cpp", "b/x.cpp", "c/x.cpp"], MAIN))[1]] == ["x", "x_2", "x_3"]


def test_lit_tests_and_what_tools_made_are_no_sources(workspace, init):
    test = f"// RUN: true\n{MAIN}"
    files = {"app.cpp": f"#include <time.h>\n{MAIN}", "compat/time.h": "", "quick.cpp": test}
    files |= {"tests/unit/a.cpp": test, "tests/b.test": "RUN: true", "tests/Inputs/c.cpp": MAIN}
    files |= dict.fromkeys(["build/a.cpp", "out/id.cpp", "out/CMakeCache.txt", ".git/a.c"], MAIN)
    project, artifacts = init(files)
    assert artifacts == {"app": ["app.cpp"]}
    assert project.test_paths == [workspace.folder / "quick.cpp", workspace.folder / "tests"]


def test_a_whole_folder_becomes_a_pattern_and_odd_names_stay_names(workspace, init):
    names = ["[é] $x/a.cpp", "[é] $x/b.cpp", "[é] $x/c.cpp", 'it\'s "a\\b".cpp']
    assert init(dict.fromkeys(names, ""))[1] == {"libPROJECT.so": names}
    assert "*.cpp" in (workspace.folder / "offloadfile.py").read_text()


def test_files_from_windows_are_read_as_any_other(workspace, init):
    text = '#include "a.h"\r\n// café\r\nint main()\r\n{\r\n}\r\n'
    (workspace.folder / "app.cpp").write_bytes(codecs.BOM_UTF8 + text.encode("cp1252"))
    assert init({"include/a.h": ""})[1] == {"app": ["app.cpp", "-Iinclude"]}


@pytest.mark.parametrize(
    ("files", "targets", "languages"),
    [
        ({"main.cpp": MAIN, "a.cu": ""}, ["nvptx"], ["cuda"]),
        ({"main.cpp": f"#include <hip/hip_runtime.h>\n{MAIN}"}, ["amdgcn"], ["hip"]),
        ({"tests/a.hip": "// RUN: true"}, ["amdgcn"], ["hip"]),
        ({"CMakeLists.txt": "", "a.cu": ""}, ["nvptx"], ["cuda"]),
        (
            {"CMakeLists.txt": "", "a.cu": "", "b.cpp": "sycl::queue queue;"},
            ["nvptx", "amdgcn", "spir64_gen"],
            ["sycl"],
        ),
    ],
)
def test_the_targets_are_those_of_the_sources_language(init, files, targets, languages):
    project, _ = init(files)
    assert [target.name for target in project.matrix.targets] == targets
    assert [*Languages(project).in_use()] == languages


def test_a_cmake_project_is_built_as_it_stands(workspace, init):
    description = """
        cmake_minimum_required(VERSION 3.20)
        project(kernels CXX)
        string(APPEND CMAKE_CXX_FLAGS " -fsycl")
        add_executable(made a.cpp)
    """
    init({"CMakeLists.txt": description, "Makefile": "", "a.cpp": MAIN}, "--targets=spir64")
    (program,) = workspace.build().cell["outputs"]
    assert program.endswith("/made")


def test_a_cmake_project_is_told_where_its_options_go(init, capsys):
    init({"CMakeLists.txt": ""})
    assert "project.cmake(options=" in capsys.readouterr().out


def test_a_makefile_gets_the_cells_compiler_in_place_of_its_own(workspace, init):
    makefile = "SYCL := /absent/bin/clang++\r\na: a.cpp\n\t$(SYCL) -fsycl a.cpp -o a\n"
    init({"Makefile": makefile, "a.cpp": MAIN}, "--targets=spir64")
    assert workspace.build().cell["status"] == "passed"


def test_sources_can_be_chosen_over_a_build_tool(init):
    assert init({"Makefile": "", "a.cpp": MAIN}, "--from=sources")[1] == {"a": ["a.cpp"]}


def test_the_options_give_the_matrix(init):
    project, _ = init({"a.cpp": MAIN}, "--targets", "nvidia_gpu_sm_80, amdgcn", "--modes=Debug")
    assert [*map(str, project.matrix.targets)] == ["nvptx:sm_80", "amdgcn:gfx90a"]
    assert project.matrix.modes == ("debug",)


def test_a_config_is_never_overwritten(workspace):
    workspace.write({"a.cpp": MAIN, "offloadfile.py": "mine"})
    refused, printed = workspace.offloadkit("init"), workspace.offloadkit("init", "--dry-run")
    assert (refused.returncode, printed.returncode) == (2, 0)
    assert "exists already" in refused.stderr
    assert 'project.executable("a", sources=["a.cpp"])' in printed.stdout
    assert (workspace.folder / "offloadfile.py").read_text() == "mine"


def test_a_folder_without_sources_gets_no_config(workspace, capsys):
    assert main(["init", "-C", str(workspace.folder)]) == 2
    assert "no sources" in capsys.readouterr().err
    assert not any(workspace.folder.iterdir())

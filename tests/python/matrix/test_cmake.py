"""CMake projects as a matrix, on the real compiler."""

import json
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

LISTS = """
cmake_minimum_required(VERSION 3.21)
{before}
project(app CXX)
add_executable(app main.cpp)
target_include_directories(app PRIVATE shadow include)
target_compile_options(app PRIVATE {flags})
target_link_options(app PRIVATE {flags})
{after}
"""
CELL = ("--cmake", "app", "--targets", "spir64")


@pytest.fixture
def cmake(bare):
    def describe(after="", flags="-fsycl", before=""):
        bare.write({"app/CMakeLists.txt": LISTS.format(before=before, flags=flags, after=after)})
        return bare

    return describe


@pytest.fixture
def printed(output_of):
    return lambda build: output_of(*build.cell["outputs"])


def test_each_cell_gets_its_images_and_the_sources_stay_as_they_are(cmake, contents):
    workspace = cmake()
    before = contents(workspace.folder / "app")
    build = workspace.build("--cmake", "app", "--drivers", "old,new", "--verify")
    kinds = [{(i["target"], i["arch"]) for i in cell["images"]} for cell in build.cells.values()]
    archs = [("nvptx", "sm_90"), ("amdgcn", "gfx90a"), ("spir64_gen", "pvc")]
    assert kinds == [{arch} for arch in archs for _ in ("old", "new")]
    assert contents(workspace.folder / "app") == before
    cell = build.cells["amdgcn-gfx90a-release-new"]
    assert cell["verification"]["modules"]
    assert workspace.run_plainly(cell)


def test_cells_and_build_folders_share_stages_despite_debug_info_and_generated_headers(cmake):
    workspace = cmake("""
        configure_file(include/rate.hpp made/rate.hpp COPYONLY)
        target_include_directories(app BEFORE PRIVATE ${PROJECT_BINARY_DIR}/made)
    """)
    matrix = ("--cmake", "app", "--targets", "nvptx", "--modes", "debug", "--drivers", "old,new")
    cells = workspace.build(*matrix).cells.values()
    kinds = [stage["kind"] for cell in cells for stage in workspace.stages_run(cell)]
    assert kinds.count("device-compile") == 1
    assert workspace.build(*matrix, "--build-dir", "other").document["stages"]["run"] == 0


@pytest.mark.parametrize(("before", "shared"), [("", True), ("set(CMAKE_CXX_FLAGS -w)", False)])
def test_cells_share_the_compilers_identification_and_get_the_same_rules(cmake, before, shared):
    workspace = cmake("install(TARGETS app)", before=before)

    def configured(*arguments):
        shutil.rmtree(workspace.folder / "build", ignore_errors=True)
        folder = Path(workspace.build(*CELL, *arguments).cells["spir64-release-new"]["folder"])
        names = ("CMakeFiles/rules.ninja", "cmake_install.cmake", "compile_commands.json")
        identified = "identification" in (folder / "configure.log").read_text()
        return identified, [(folder / "cmake" / name).read_text() for name in names]

    _, rules = configured("--drivers", "new")
    assert configured("--drivers", "old,new") == (not shared, rules)


def test_a_build_is_that_of_a_clean_folder_after_every_kind_of_change(cmake, printed):
    option = 'set(RATE {} CACHE STRING "")\ntarget_compile_definitions(app PRIVATE RATE=${{RATE}})'
    workspace = cmake()
    assert printed(workspace.build(*CELL)) == "3"

    again = workspace.build(*CELL)
    assert "configure" not in again.text
    assert again.document["stages"]["run"] == 0 < again.document["stages"]["reused"]

    workspace.write({"app/shadow/rate.hpp": "#ifndef RATE\n#define RATE 4\n#endif\n"})
    assert printed(workspace.build(*CELL)) == "4"

    workspace.write({"app/shadow/rate.hpp": "#ifndef RATE\n#define RATE 5\n#endif\n"})
    os.utime(workspace.folder / "app/shadow/rate.hpp", (1000, 1000))
    assert printed(workspace.build(*CELL)) == "5"

    assert printed(workspace.build(*CELL, env={"CXXFLAGS": "-DRATE=6"})) == "6"
    assert printed(workspace.build(*CELL, "--", "-DRATE=7")) == "7"
    assert printed(cmake(option.format(8)).build(*CELL, "-D", "RATE=9")) == "9"
    assert printed(workspace.build(*CELL)) == "8"
    assert printed(cmake(option.format(10)).build(*CELL)) == "10"


def test_a_dropped_target_goes_and_a_new_source_joins_its_glob(cmake):
    glob = "file(GLOB more more/*.cpp)\ntarget_sources(app PRIVATE ${more})\n"
    workspace = cmake(glob + "add_executable(other other.cpp)")
    workspace.write({"app/other.cpp": "int main() {}"})
    assert len(workspace.build(*CELL).cell["outputs"]) == 2
    (program,) = cmake(glob).build(*CELL).cell["outputs"]
    workspace.write({"app/more/broken.cpp": "int broken = nothing;"})
    assert workspace.build(*CELL, status=1).cell["failure"]["kind"] == "source-error"
    workspace.write({"app/more/broken.cpp": "", "app/main.cpp": "broken"})
    assert workspace.build(*CELL, status=1).cell["outputs"] == []
    assert not Path(program).exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-fsycl -fsycl-targets=spir64", "target with -fsycl-targets=spir64"),
        ("-fsycl -Xsycl-target-backend --offload-arch=sm_70", "target with --offload-arch=sm_70"),
        ("-fsycl -O0", "mode with -O0"),
        ("-fsycl --offload-new-driver", "driver with --offload-new-driver"),
    ],
)
def test_a_project_that_overrides_an_axis_fails_with_the_flag_named(cmake, flags, words):
    cell = cmake(flags=flags).build("--cmake", "app", "--targets", "nvptx", status=1).cell
    assert cell["failure"]["message"] == f"the project overrode the cell's {words}"


def test_an_axis_can_be_mapped_onto_an_option_or_left_unchecked(cmake):
    workspace = cmake(flags="-fsycl -fsycl-targets=${TARGET} -O2")
    workspace.configure(
        """project.cmake("app", options=lambda cell: {"TARGET": f"nvidia_gpu_{cell.arch}"},
                         unchecked=["mode"])""",
        '["nvptx:sm_80"], modes=["debug"]',
    )
    assert {image["arch"] for image in workspace.build().cell["images"]} == {"sm_80"}


def test_a_project_that_never_asks_for_offloading_gets_it_only_if_it_has_kernels(cmake):
    workspace = cmake(flags="")
    assert workspace.build(*CELL).cell["images"]
    workspace.write({"app/main.cpp": "int main() {}"})
    message = workspace.build(*CELL, status=1).cell["failure"]["message"]
    assert message.startswith("no offload command was seen: the project never passes -fsycl")


def test_a_project_that_chooses_its_own_compiler_fails_with_that_compiler_named(cmake):
    workspace = cmake(flags="", before=f"set(CMAKE_CXX_COMPILER {shutil.which('c++')})")
    message = workspace.build(*CELL, status=1).cell["failure"]["message"]
    assert message.endswith(f"the project chose its own compiler, {shutil.which('c++')}")


def test_a_failed_configuration_has_one_signature_and_no_reproducer(cmake):
    workspace = cmake('message(FATAL_ERROR "no libfoo in ${PROJECT_BINARY_DIR}")')
    build = workspace.build(*CELL, "--drivers", "old,new", status=1)
    old, new = (cell["failure"] for cell in build.cells.values())
    assert old == new
    assert (old["stage"], old["tool"]) == ("configure", "cmake")
    assert "no libfoo" in old["message"]
    assert "project.cmake(options=" in old["next_step"]
    assert "Build of a CMake project" in workspace.offloadkit("report").stdout
    refusal = workspace.offloadkit("repro", "release-old", "-o", "bug")
    assert refusal.returncode == 2
    assert "no compiler failed" in refusal.stderr


def test_a_dry_run_before_any_build_reports_no_failure(cmake):
    listing = cmake().offloadkit("test", *CELL, "--dry-run").stdout
    assert "only after a build that passed" in listing
    assert "failed" not in listing


def test_a_failed_source_is_named_from_the_current_folder_and_without_a_stray_caret(cmake):
    workspace = cmake()
    workspace.write({"app/main.cpp": "int broken = nothing;"})
    build = workspace.build(*CELL, status=1)
    assert "compile app/main.cpp (failed)" in build.text
    assert "command   compile app/main.cpp" in build.text
    assert "1 | int broken = nothing;" in build.cell["failure"]["lines"]
    assert "^" not in build.text


def test_a_compilers_failure_is_expected_and_packed_but_hides_no_other(cmake):
    workspace = cmake()
    workspace.configure(
        """
        project.cmake("app")
        project.xfail(kind="bad-option", reason="the driver's")
        """,
        '["spir64_gen"], modes=["debug"], drivers=["new"]',
    )
    cell = workspace.build().cell
    assert (cell["status"], cell["failure"]["tool"]) == ("xfailed", "ocloc")
    assert workspace.offloadkit("repro", cell["id"], "-o", "bug").returncode == 0
    cmake("add_custom_target(tables ALL COMMAND no-such-generator)")
    failure = workspace.build(status=1).cell["failure"]
    assert (failure["kind"], failure["tool"]) == ("missing-tool", "no-such-generator")


def test_a_project_that_writes_into_its_sources_gets_a_private_copy(cmake, contents, printed):
    workspace = cmake("""
        file(WRITE ${PROJECT_SOURCE_DIR}/shadow/rate.hpp "#define RATE 12")
        set_target_properties(app PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/bin)
    """)
    before = contents(workspace.folder / "app")
    assert printed(workspace.build(*CELL)) == "12"
    assert contents(workspace.folder / "app") == before
    workspace.configure('project.cmake("app", private_copy=False)')
    assert "inside its source tree" in workspace.build(status=1).cell["failure"]["message"]


def test_intels_own_package_and_checks_that_compile_work(cmake, printed):
    workspace = cmake(
        flags="",
        after="""
        include(CheckCXXSourceCompiles)
        check_cxx_source_compiles("int main() {}" GOOD)
        check_cxx_source_compiles("int main() { bad; }" BAD)
        if(GOOD AND NOT BAD)
          target_compile_definitions(app PRIVATE RATE=13)
        endif()
        find_package(IntelSYCL REQUIRED)
        add_sycl_to_target(TARGET app SOURCES main.cpp)
        """,
    )
    build = workspace.build(*CELL)
    assert printed(build) == "13"
    assert build.cell["images"]


def test_the_compiles_of_configure_checks_are_reused_in_another_folder(cmake, tmp_path):
    workspace = cmake("""
        include(CheckCXXSourceCompiles)
        check_cxx_source_compiles("int main() {}" GOOD)
        message(FATAL_ERROR "${GOOD}")
    """)
    env = {"OFFLOADKIT_CACHE_DIR": str(tmp_path / "cache")}

    def stages_run(folder):
        workspace.build(*CELL, "--build-dir", folder, env=env, status=1)
        statistics = workspace.offloadkit("cache", env=env).stdout
        return int(re.search(r"(\d+) run", statistics)[1])

    first = stages_run("first")
    assert stages_run("second") - first == 1  # The check's link, whose output has a random name.


def test_an_interrupted_configuration_is_not_taken_for_a_finished_one(cmake, printed):
    workspace = cmake("""
        if(NOT EXISTS ${PROJECT_BINARY_DIR}/../../../waited)
          file(TOUCH ${PROJECT_BINARY_DIR}/../../../waited)
          execute_process(COMMAND sleep 600)
        endif()
    """)
    process = workspace.start("build", *CELL)
    while not (workspace.folder / "waited").exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert workspace.finish(process, patience=60).returncode == 130
    assert printed(workspace.build(*CELL)) == "3"


def test_a_file_that_cmake_reads_or_lists_itself_makes_it_configure_again(cmake, printed):
    workspace = cmake("""
        file(STRINGS
             RATE rate)
        file(GLOB tables *.csv)
        list(LENGTH tables count)
        add_compile_definitions(RATE=${rate}${count})
    """)
    for name, text, value in (("RATE", "7", "70"), ("RATE", "8", "80"), ("a.csv", "", "81")):
        workspace.write({f"app/{name}": text})
        assert printed(workspace.build(*CELL)) == value


def test_ctest_tests_get_a_verdict_in_each_cell(cmake):
    workspace = cmake("""
        enable_testing()
        add_test(NAME prints COMMAND app)
        add_test(NAME "wrong / <value>" COMMAND app)
        set_tests_properties("wrong / <value>" PROPERTIES PASS_REGULAR_EXPRESSION 4)
        add_test(NAME slow COMMAND sleep 60)
        add_test(NAME absent COMMAND no-such-program)
        add_test(NAME skipped COMMAND false)
        set_tests_properties(skipped PROPERTIES SKIP_RETURN_CODE 1)
        set_tests_properties(slow PROPERTIES TIMEOUT 0.2)
        add_test(NAME twin COMMAND false)
        add_subdirectory(more)
    """)
    workspace.write({"app/more/CMakeLists.txt": "add_test(NAME twin COMMAND true)"})

    def verdicts(*arguments, status):
        done = workspace.offloadkit("test", *CELL, "--json", "-", *arguments)
        assert done.returncode == status, done.stderr
        return {
            (test["name"], test["axes"]["target"]): (test["failure"] or {}).get(
                "kind", test["status"]
            )
            for test in json.loads(done.stdout)["tests"]
        }

    failures = {"wrong / <value>": "runtime", "slow": "timeout", "absent": "other"}
    failures["twin #6"] = "runtime"
    here = {"prints": "passed", "twin #7": "passed", "skipped": "unsupported", **failures}
    assert verdicts("--targets", "amdgcn", status=1) == {
        **{(name, "spir64"): verdict for name, verdict in here.items()},
        **{(name, "amdgcn"): "built" for name in here},
    }
    assert {name for name, _ in verdicts("--failed", status=1)} == set(failures)
    assert verdicts("--filter", "^pri", "--run-only", status=0) == {("prints", "spir64"): "passed"}
    workspace.write({"app/main.cpp": "broken"})
    assert verdicts(status=1) == {("(build)", "spir64"): "source-error"}


def test_the_example_with_a_language_of_its_own_passes_its_test(workspace):
    workspace.copy("configs/cmake")
    done = workspace.offloadkit("test", "--targets", "spir64", "--drivers", "old")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "1 test: 1 passed" in done.stdout


@pytest.mark.long
@pytest.mark.parametrize("example", ["cmake", "make"])
def test_the_examples_build_in_all_their_cells(workspace, example):
    workspace.copy(f"configs/{example}")
    assert all(cell["images"] for cell in workspace.build().cells.values())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["build", "--cmake", "app/include"], "there is no CMakeLists.txt in"),
        (["build", "--cmake", "app", "app/main.cpp"], "--cmake takes neither"),
        (["build", "--cmake", "app", "-D", "FAST"], "-D FAST has no value"),
        (["build", "app/main.cpp", "-DFAST=1"], "flags after --"),
        (["build", "-D", "FAST=ON"], "project.cmake(options="),
        (["plan", "--cmake", "app"], "only cmake knows"),
    ],
)
def test_wrong_usage_is_named(cmake, arguments, words):
    done = cmake().offloadkit(*arguments)
    assert done.returncode == 2
    assert words in done.stderr


@pytest.mark.parametrize(
    ("language", "target", "arch"), [("CUDA", "nvptx", "sm_80"), ("HIP", "amdgcn", "gfx942")]
)
def test_cmakes_own_gpu_languages_get_the_cells_compiler_and_arch(
    workspace, language, target, arch
):
    workspace.write(
        {
            "CMakeLists.txt": f"""\
                cmake_minimum_required(VERSION 3.21)
                project(app LANGUAGES {language})
                add_executable(app fill.cu)
                set_source_files_properties(fill.cu PROPERTIES LANGUAGE {language})
            """,
            "fill.cu": """
                #ifdef __HIP__
                #include <hip/hip_runtime.h>
                #endif
                __global__ void fill(int *value) { *value = 3; }
                int main() {}
            """,
        }
    )
    cell = workspace.build("--cmake", ".", "--targets", f"{target}:{arch}").cell
    assert {(image["target"], image["arch"]) for image in cell["images"]} == {(target, arch)}


def test_without_ninja_and_with_odd_paths_and_line_ends_the_result_is_the_same(cmake, output_of):
    workspace = cmake()
    lists = workspace.folder / "app/CMakeLists.txt"
    lists.write_bytes(b"\xef\xbb\xbf" + lists.read_bytes().replace(b"\n", b"\r\n"))
    source = (workspace.folder / "app").rename(workspace.folder / "my é app")
    programs = workspace.folder / "programs"
    programs.mkdir()
    for name in ("cmake", "make", "offloadkit-launch", "ar", "ld", "sh", "uname"):
        (programs / name).symlink_to(shutil.which(name))
    workspace.configure('project.cmake("my é app")', '["spir64"], drivers=["old", "new"]')

    def printed():
        build = workspace.build("--build-dir", "out é", env={"PATH": str(programs)})
        assert all((Path(c["folder"]) / "cmake/Makefile").exists() for c in build.cells.values())
        return {output_of(*cell["outputs"]) for cell in build.cells.values()}

    assert printed() == {"3"}
    (source / "shadow/rate.hpp").write_text("#define RATE 4\n")
    assert printed() == {"4"}

"""The plain commands of a cell."""

import pytest

from offloadkit import Matrix, Project
from offloadkit.build import make_graphs
from offloadkit.config import Overrides, expand
from offloadkit.config.flags import compile_flags, link_flags
from offloadkit.config.sources import command_path


@pytest.fixture
def project(workspace):
    workspace.write(dict.fromkeys(["a.cpp", "src/b.cpp", "src/deep/c.cpp", "[x].cpp"], ""))
    return Project(Matrix(["spir64"], drivers=["old"]), folder=workspace.folder)


def steps(project, folder="build", **options):
    (graph,) = make_graphs(project, expand(project, Overrides(**options)), project.folder / folder)
    return graph.steps


def test_patterns_give_each_source_once_and_relative_to_the_project(project):
    project.executable("app", [project.folder / "a.cpp", "src/**/*.cpp", "./src/b.cpp", "[x].cpp"])
    sources = [step.subject for step in steps(project) if step.action == "compile"]
    assert sources == ["a.cpp", "src/b.cpp", "src/deep/c.cpp", "[x].cpp"]


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("{root}/include/", "include"),
        ("{root}", "."),
        ("{root}-other/a.cpp", "{root}-other/a.cpp"),
        ("src/../a.cpp", "a.cpp"),
        ("../a.cpp", "../a.cpp"),
        ("shortcut/../b.cpp", "src/b.cpp"),
        ("odd../a.cpp", "odd../a.cpp"),
        ("-a.cpp", "./-a.cpp"),
        ("@a.cpp", "./@a.cpp"),
    ],
)
def test_commands_name_a_path_as_simply_as_is_safe(project, typed, named):
    root = project.folder
    (root / "shortcut").symlink_to("src/deep")
    assert command_path(typed.format(root=root), root) == named.format(root=root)


def test_build_folders_differ_only_in_outputs_and_link_inputs(project):
    project.executable("app", ["a.cpp"], links=[project.shared_library("b", ["src/b.cpp"])])

    def other_words(step):
        return [word for word in step.argv if word != step.output and word not in step.needs]

    one, two = (list(map(other_words, steps(project, folder))) for folder in ("one", "two"))
    assert one == two
    assert str(project.folder) not in str(one)


def test_libraries_follow_their_users_and_a_shared_one_absorbs_a_static_one(project):
    base = project.static_library("base", ["a.cpp"], flags=["-O3", "-lm"])
    left = project.static_library("left", ["a.cpp"], links=[base])
    right = project.static_library("right", ["a.cpp"], links=[base])
    inner = project.static_library("inner", ["a.cpp"], includes=["inner"], defines=["PRIVATE"])
    outer = project.shared_library("outer", ["a.cpp"], links=[inner])
    project.executable("app", ["a.cpp"], links=[left, right, outer])
    *_, compile_app, link = steps(project)
    linked = [file.rpartition("/")[2] for file in link.needs]
    assert linked == ["a.cpp.o", "libleft.a", "libright.a", "libbase.a", "libouter.so"]
    assert link.argv.index("-lm") > link.argv.index(link.needs[-1])
    assert "-O3" not in link.argv
    assert "-Iinner" in compile_app.argv
    assert "-DPRIVATE" not in compile_app.argv


def test_sources_and_flags_can_depend_on_the_cell(project):
    project.executable(
        "app",
        lambda cell: ["a.cpp" if cell.mode == "debug" else "src/b.cpp"],
        defines=lambda cell: {"CHECKED": cell.matches(mode="debug"), "BARE": None},
    )
    debug, release = (steps(project, modes=[mode])[0].argv for mode in ("debug", "release"))
    assert {"a.cpp", "-DCHECKED=1", "-DBARE", "-g"} <= set(debug)
    assert {"src/b.cpp", "-DCHECKED=0", "-DNDEBUG"} <= set(release)


@pytest.mark.parametrize(
    ("flags", "takers"),
    [
        ("-ffast-math", "c++ c link"),
        ("-Xarch_device -DON_DEVICE", "c++ c link"),
        ("-mllvm -licm-control-flow-hoisting", "c++ c link"),
        ("-Xsycl-target-backend=spir64_gen -later", "c++ c link"),
        ("-fsycl-device-code-split=off", "c++ link"),
        ("-D N=1 -Iinclude -isystem lib.a -include first.h", "c++ c"),
        ("-std=gnu++20", "c++"),
        ("-std=c11", "c"),
        ("-lm -L lib -Wl,--as-needed -Xlinker -Ddynamic vendor/libx.so.1 extra.o", "link"),
    ],
)
def test_each_flag_goes_to_the_commands_that_take_it(flags, takers):
    words = flags.split()
    given = {
        "c++": compile_flags(words, for_c=False),
        "c": compile_flags(words, for_c=True),
        "link": link_flags(words),
    }
    assert given == {taker: words if taker in takers.split() else [] for taker in given}

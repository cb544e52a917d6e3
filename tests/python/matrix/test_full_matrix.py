"""configs/matrix on real compilers. The tests share one build of it."""

import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.xdist_group("full-matrix")

BROKEN = "spir64_gen-pvc-debug-new"
# Bytes that only a finished device image has: a cubin's, a code object's and a zebin's.
IMAGE_MARKS = {"nvptx": b".nv.info", "amdgcn": b"amdhsa.kernels", "spir64_gen": b".ze_info"}


@pytest.fixture(scope="module")
def project(module_workspace):
    module_workspace.copy("configs/matrix")
    return module_workspace


@pytest.fixture(scope="module")
def built(project):
    return project.build()


def test_every_cell_but_one_builds_programs_and_a_library_with_device_images(built):
    assert len(built.cells) == 12
    for name, cell in built.cells.items():
        if name == BROKEN:
            continue
        assert cell["status"] == "passed"
        library, app, standalone = map(Path, cell["outputs"])
        assert b"libsquares.so" in app.read_bytes()
        for binary in (library, standalone):
            content = binary.read_bytes()
            found = [target for target, mark in IMAGE_MARKS.items() if mark in content]
            assert found == [cell["axes"]["target"]]


def test_no_stage_writes_bad_ir(project, built):
    verified = project.build("--verify")
    assert verified.statuses == built.statuses
    for cell in verified.cells.values():
        assert cell["verification"]["modules"] > 0
        assert cell["verification"]["first_bad_stage"] is None
        assert not cell["verification"]["not_checked"]


def test_the_compilers_own_failure_is_reported_with_the_tool_and_its_words(project, built):
    assert built.statuses[BROKEN] == "xfailed"
    config = (project.folder / "offloadfile.py").read_text()
    project.write({"offloadfile.py": config.partition("project.xfail")[0]})
    try:
        build = project.build("--targets=spir64_gen", "--modes=debug", "--drivers=new", status=1)
    finally:
        project.write({"offloadfile.py": config})
    assert (build.cell["status"], build.cell["failure"]["tool"]) == ("failed", "ocloc")
    assert "ocloc" in build.text
    assert "-cl-opt-disable" in build.text


def test_a_deleted_build_folder_comes_back_without_running_a_stage(project, built):
    outputs = [Path(file) for cell in built.cells.values() for file in cell["outputs"]]
    before = [file.read_bytes() for file in outputs]
    shutil.rmtree(project.folder / "build")
    again = project.build()
    assert again.document["stages"]["run"] == 0
    assert again.statuses == built.statuses
    assert [file.read_bytes() for file in outputs] == before
    assert again.document["saved_seconds"] > 0
    assert "which saved" in again.text


def test_a_release_build_of_a_copy_elsewhere_runs_no_stage(workspace, built):
    workspace.copy("configs/matrix")
    assert workspace.build("--modes", "release").document["stages"]["run"] == 0


def test_an_edit_to_host_code_runs_neither_ptxas_nor_ocloc(workspace, built):
    workspace.copy("configs/matrix")
    source = workspace.folder / "squares.cpp"
    # Host code beside the kernel, so that the device front end has to run again.
    source.write_text(source.read_text() + "int host_only() { return 7; }\n")
    build = workspace.build("--targets", "nvptx,spir64_gen", "--modes", "release")
    assert len(build.cells) == 4
    for cell in build.cells.values():
        assert b"host_only" in Path(cell["outputs"][0]).read_bytes()
        tools = {stage["tool"] for stage in workspace.stages_run(cell)}
        assert "ld" in tools
        assert not tools & {"ptxas", "ocloc"}

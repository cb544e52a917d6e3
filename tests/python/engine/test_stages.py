"""Stages as Python objects."""

import gc
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import offloadkit


def plan_of(project, *extra):
    argv = [project.compiler, *project.flags, "-shared", "-fPIC", *extra, "main.cpp", "-o", "a.so"]
    return offloadkit.plan(argv, cwd=project.root, env=project.env)


def test_a_plan_lists_typed_stages_without_running_them(sycl):
    project = sycl("nvptx")
    stages = plan_of(project).outline
    kinds = [stage.kind for stage in stages]
    assert kinds[:2] == ["device-compile", "host-compile"]
    assert kinds[-1] == "host-link"
    assert [stage.tool for stage in stages if stage.per_image] == ["clang", "ptxas", "fatbinary"]
    assert project.root / "main.cpp" in stages[0].inputs
    assert set(stages[1].inputs) & set(stages[0].outputs)
    assert not any(path.exists() for stage in stages for path in stage.outputs)


def test_calling_each_stage_builds_what_the_driver_does(sycl):
    project = sycl("nvptx")
    split = "-fsycl-device-code-split=per_kernel"
    results = [stage() for stage in plan_of(project, split)]
    assert [result.tool for result in results].count("ptxas") == 2
    assert all(result.ok and result.seconds > 0 and result.peak_memory > 0 for result in results)
    assert results[-1].outputs == [project.root / "a.so"]
    ours = results[-1].outputs[0].read_bytes()
    project.run(
        project.compiler, *project.flags, "-shared", "-fPIC", split, "main.cpp", "-o", "a.so"
    )
    assert (project.root / "a.so").read_bytes() == ours
    assert all(stage().reused for stage in plan_of(project, split))


@pytest.mark.parametrize("driver", ["old", "new"])
def test_a_stage_is_called_again_with_other_arguments(sycl, driver):
    plan = plan_of(sycl("nvptx", driver))
    stage = plan.stage("device-codegen")
    first = stage()
    other = stage.with_arguments("-fno-verbose-asm")
    second = other()
    del plan, stage, other
    gc.collect()
    assert ".entry" in first.outputs[0].read_text()
    assert ".entry" in second.outputs[0].read_text()
    assert first.outputs[0].read_text() != second.outputs[0].read_text()


def test_the_programs_inside_the_linker_wrapper_are_stages(sycl):
    wrapper = plan_of(sycl("spir64_gen", "new")).stage("offload-link")
    assert "ocloc" in [child.tool for child in wrapper().children]
    spirv = next(child for child in wrapper.children() if child.tool == "llvm-spirv")
    assert spirv.inputs[0].read_bytes().startswith(b"BC")
    assert spirv().outputs[0].read_bytes().startswith(b"\x03\x02\x23\x07")


def test_stages_are_called_from_threads(sycl):
    plan = plan_of(sycl("amdgcn"))
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda stage: stage(), plan.outline * 2))
    assert all(result.ok for result in results)
    assert plan.stage("device-codegen")().outputs[0].read_bytes().startswith(b"\x7fELF")


def test_a_call_releases_the_interpreter(fake):
    fake.write("main.cpp", "touch begun\nawait go\n")
    (stage,) = offloadkit.plan([fake.compiler, "-c", Path("main.cpp")], cwd=fake.root)
    with ThreadPoolExecutor() as threads:
        result = threads.submit(stage)
        fake.await_file("begun")
        fake.write("go", "")
        assert result.result().ok


def test_a_stage_after_a_failed_one_gives_that_failure(sycl):
    project = sycl("nvptx")
    project.write("main.cpp", "broken")
    result = plan_of(project).stage("device-assemble")()
    assert (result.ok, result.kind) == (False, "device-compile")
    assert "unknown type name" in result.stderr


def test_libspirv_is_found_without_being_named(sycl):
    project = sycl("nvptx")
    project.flags = [flag for flag in project.flags if "libspirv" not in flag]
    assert plan_of(project).stage("device-assemble")().ok


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["absent.cpp"], "no such file"), (["--nonsense", "main.cpp"], "--nonsense")],
)
def test_a_command_without_a_plan_raises_the_drivers_error(project, arguments, message):
    with pytest.raises(offloadkit.EngineError, match=re.escape(message)):
        offloadkit.plan([project.compiler, *arguments], cwd=project.root)


def test_a_missing_compiler_is_named(project):
    with pytest.raises(offloadkit.EngineError, match="absent-compiler"):
        offloadkit.plan(["absent-compiler", "main.cpp"], cwd=project.root)


def test_an_unknown_kind_lists_the_known_ones(project):
    with pytest.raises(offloadkit.EngineError, match="host-compile, host-link"):
        plan_of(project).stage("codegen")

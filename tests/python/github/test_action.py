"""The action, in this repository's workflow and in the manual's."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

REPOSITORY = Path(__file__).parents[3]
ACTION = yaml.safe_load((REPOSITORY / "ci/action/action.yml").read_text())
OURS = (REPOSITORY / ".github/workflows/ci.yml").read_text()
MANUAL = (REPOSITORY / "docs/ci.md").read_text()
(PASTED,) = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)

KERNEL = """
template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }
void shift(int *values) { launch<class Shift>([=] { *values += 7; }); }
"""
CONFIG = """
from offloadkit import Matrix, Project
project = Project(Matrix(["nvptx", "amdgcn", "spir64_gen"], drivers=["old", "new"]))
project.shared_library("kernels", sources=["kernels.cpp"])
project.tests("tests")
"""
PROJECT = {
    "offloadfile.py": CONFIG,
    "kernels.cpp": KERNEL,
    "tests/compile.cpp": "// RUN: %{build} -c -o %t\n" + KERNEL,
}


def all_of(jobs):
    return [job for each in jobs.values() for job in each]


def results(github):
    return [json.loads(content) for content in github.uploaded("result")]


def our_workflow():
    workflow = yaml.safe_load(OURS)
    assert workflow["jobs"].pop("check")["steps"][-1] == {"run": "ci/check --yes"}
    return workflow


def test_our_workflow_builds_and_tests_each_cell_once_and_merges_them(github):
    for folder in ("matrix", "regressions"):
        github.write({f"configs/{folder}/{name}": text for name, text in PROJECT.items()})
    jobs = github.run(our_workflow())
    assert [job.log for job in all_of(jobs) if not job.ok or job.commands] == []
    built = [cell["id"] for result in results(github) for cell in result.get("cells", [])]
    tested = [test["cell"] for result in results(github) for test in result.get("tests", [])]
    assert built == tested == results(github)[0]["matrix"]
    assert "6 passed, 6 built" in jobs["report"][0].summary
    assert github.artifacts["offloadkit-report"].keys() == {"report.html", "junit.xml"}


@pytest.mark.long
def test_our_workflow_compiles_offloadkit_once_and_passes_on_the_real_examples(github):
    shutil.copytree(REPOSITORY / "configs", github.workspace / "configs")
    github.has_program = False
    github.env["PYTHONPATH"] = ""
    jobs = all_of(github.run(our_workflow()))
    assert [job.log for job in jobs if not job.ok] == []
    assert [job.name for job in jobs if "Compiling offloadkit" in job.log] == ["plan"]


def test_the_manuals_workflow_reuses_stages_and_shows_what_broke_or_is_missing(github):
    github.write(PROJECT)
    workflow = yaml.safe_load(PASTED)
    jobs = github.run(workflow)
    assert [job.log for job in all_of(jobs) if not job.ok] == []
    assert all(result["stages"]["run"] for result in results(github))

    jobs = github.run(workflow, skip=["shard 2 of 3"])
    assert [result["stages"]["run"] for result in results(github)] == [0, 0]
    assert any("history" in key for key in jobs["plan"][0].restored)
    assert not jobs["report"][0].ok
    assert "2 missing, 4 passed" in jobs["report"][0].summary

    github.write({"kernels.cpp": KERNEL + "#ifdef __NVPTX__\n#error not here\n#endif\n"})
    jobs = github.run(workflow)
    assert [job.places for job in jobs["build"]] == [[("kernels.cpp", "4")], [], []]
    assert [job.ok for job in all_of(jobs)] == [True, False, True, True, False]
    assert "Newly failing: 2" in jobs["report"][0].summary
    assert sum(key.startswith("offloadkit-stages") for key in github.caches) == 3 + 2 + 3


@pytest.mark.parametrize("command", ["build", "test"])
def test_an_uploaded_reproducer_replays_the_failure(github, command):
    github.write(PROJECT)
    github.write({name: PROJECT[name] + "#error not here" for name in PROJECT if ".cpp" in name})
    assert not github.action(command=command, args="--targets nvptx").ok
    (archive,) = github.uploaded("reproducers")
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)
        tar.extractall(github.root / "bugs")
    shutil.rmtree(github.workspace)
    (script,) = github.root.glob("bugs/bug-*/replay.sh")
    replay = subprocess.run([script], capture_output=True, text=True)
    assert replay.returncode
    assert "not here" in replay.stdout + replay.stderr


def test_a_failed_run_line_uploads_its_log_unless_that_is_turned_off(github):
    github.write({"t/a.test": "RUN: echo evidence\nRUN: false"})
    inputs = {"command": "test", "args": "t --targets spir64", "name": 'a/b: "c"'}
    github.action(**inputs)
    with tarfile.open(fileobj=io.BytesIO(github.uploaded("reproducers")[0])) as tar:
        assert b"evidence" in tar.extractfile(tar.getmembers()[-1]).read()

    github.caches.clear()
    github.action(**inputs, reproducers=False, cache=False)
    assert github.uploaded("result")
    assert not github.uploaded("reproducers")
    assert not github.caches


def test_only_a_shard_may_have_nothing_but_unsupported_tests(github):
    github.write({"t/a.test": "UNSUPPORTED: true\nRUN: true"})
    args = "t --targets spir64,nvptx"
    shard = github.action(command="test", args=f"{args} --cells spir64-release-default")
    assert shard.ok
    assert [command.name for command in shard.commands] == ["notice"]
    assert not github.action(command="test", args=args).ok


def test_the_programs_of_the_requirements_are_found(github):
    github.write({"t/a.test": "RUN: brought-by-pip"})
    steps = [
        {"uses": "./ci/action", "with": {"command": "install"}},
        {"run": 'ln -s /bin/true "$RUNNER_TEMP"/offloadkit/venv/bin/brought-by-pip'},
        {"uses": "./ci/action", "with": {"command": "test", "args": "t --targets spir64"}},
    ]
    (job,) = github.run({"jobs": {"only": {"steps": steps}}})["only"]
    assert job.ok, job.log


def test_no_toolchain_is_installed_until_its_licence_is_accepted(github, no_compilers):
    github.env = no_compilers
    job = github.action(toolchains="cuda-toolkit")
    assert not job.ok
    assert "licence: NVIDIA" in job.log
    assert "accept-licences: true" in job.commands[-1].message
    assert not Path(no_compilers["OFFLOADKIT_TOOLCHAIN_DIR"]).exists()

    job = github.action(toolchains="cuda-toolkit --yes")
    assert "cannot install '--yes'" in job.log


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"command": "biuld"}, "must be one of"),
        ({"args": "'open"}, "open quote"),
        ({"args": "--json=mine.json"}, "leave --json out"),
        ({"cache": "yes"}, "must be true or false"),
        ({"command": "matrix", "args": "--help"}, "printed no jobs"),
        ({"command": "report"}, "no job of this run uploaded a result"),
    ],
)
def test_a_wrong_input_fails_with_its_cause(github, inputs, cause):
    job = github.action(**inputs)
    assert not job.ok
    assert cause in job.commands[-1].message


def test_inputs_stay_text(github):
    steps = [*ACTION["runs"]["steps"]]
    for text in (OURS, PASTED):
        steps += [step for job in yaml.safe_load(text)["jobs"].values() for step in job["steps"]]
    assert [step for step in steps if "${{" in step.get("run", "")] == []

    job = github.action(command="matrix", args="--targets spir64 -- -DA=$(pwd) ; `ls`\n*")
    (listed,) = json.loads(job.outputs["matrix"])["include"]
    assert listed["args"].endswith("-- '-DA=$(pwd)' ';' '`ls`' '*'")


def test_the_manual_has_each_input():
    assert [name for name in ACTION["inputs"] if f"| `{name}` |" not in MANUAL] == []


def test_actionlint_accepts_the_manuals_workflow_and_the_actions_steps(tmp_path):
    """It reads no action's steps, so they are given to it as those of a reusable workflow."""
    environment = os.environ | {"PYTHON": sys.executable}
    prefix = subprocess.check_output([REPOSITORY / "ci/tool", "actionlint"], env=environment)
    linters = Path(os.fsdecode(prefix.strip()), "bin")
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}

    for folder in (".git", ".github/workflows", "tools"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "tools/offloadkit").symlink_to(REPOSITORY)
    (tmp_path / ".github/workflows/pasted.yml").write_text(PASTED)
    (tmp_path / ".github/workflows/steps.yml").write_text(yaml.safe_dump(steps))
    command = [linters / "actionlint", "-shellcheck", linters / "shellcheck"]
    subprocess.run(command, cwd=tmp_path, check=True)

    (tmp_path / ".github/workflows/pasted.yml").write_text(PASTED.replace("licences", "licenses"))
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 1

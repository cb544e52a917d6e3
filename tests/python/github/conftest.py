"""A model of GitHub's runner: enough to run our workflows, and the action's own steps.

Scripts really run. The actions that need GitHub's servers are replaced by folders.
"""

import fnmatch
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml

REPOSITORY = Path(__file__).parents[3]
EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}")


def evaluate(expression, context):
    def look_up(path):
        value = context
        for name in path.split("."):
            value = value.get(name, "") if value else ""
        return value

    python = re.sub(
        r"('[^']*')|\b\w+(?:\.[\w-]+)+", lambda m: m[1] or f"look_up({m[0]!r})", expression
    )
    python = re.sub(r"!(?!=)", " not ", python).replace("&&", " and ").replace("||", " or ")
    names = {"look_up": look_up, "cancelled": lambda: False, "fromJSON": json.loads}
    return eval(python.strip(), names)


def fill(value, context):
    if isinstance(value, dict):
        return {name: fill(each, context) for name, each in value.items()}
    text = value if isinstance(value, str) else json.dumps(value)
    return EXPRESSION.sub(lambda match: str(evaluate(match[1], context)), text)


def is_due(step, context, all_went_well):
    condition = EXPRESSION.sub(r"\1", step.get("if", "True"))
    return (all_went_well or "cancelled()" in condition) and evaluate(condition, context)


@dataclass(frozen=True)
class Command:
    name: str
    properties: dict
    message: str


def commands_in(output):
    """All that the runner might obey. It ends lines at CR too, and trims any white space."""
    commands = []
    for line in re.split("[\r\n]", output.removeprefix("\ufeff")):
        if match := re.match(r"\s*::([\w-]+) ?(.*?)::(.*)", line):
            pairs = (pair.split("=", 1) for pair in match[2].split(",") if pair)
            commands.append(Command(match[1], {k: unquote(v) for k, v in pairs}, unquote(match[3])))
        elif match := re.search(r"##\[([\w-]+)[^]]*\](.*)", line):
            commands.append(Command(match[1], {}, match[2]))
    return commands


@dataclass
class Job:
    """What a job, or a lone command, has left on its page."""

    name: str = ""
    ok: bool = True
    log: str = ""
    stdout: str = ""
    summary: str = ""
    outputs: dict = field(default_factory=dict)
    restored: list = field(default_factory=list)

    @property
    def commands(self):
        return commands_in(self.log)

    @property
    def places(self):
        errors = (command.properties for command in self.commands if command.name == "error")
        return [(error.get("file"), error.get("line")) for error in errors]


class GitHub:
    """One repository, whose caches outlast a run and whose artifacts do not."""

    def __init__(self, root):
        self.root, self.workspace, self.temp = root, root / "work space", root / "temp"
        self.workspace.mkdir()
        self.temp.mkdir()
        self.caches, self.artifacts, self.runs = {}, {}, 0
        self.env = {}
        # Stands for a cache that has offloadkit compiled already.
        self.has_program = True

    def write(self, files):
        for name, text in files.items():
            (self.workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (self.workspace / name).write_text(textwrap.dedent(text).lstrip("\n"))

    def shell(self, script, job=None, **env):
        """Runs a `run` step."""
        job = job or Job()
        files = {name: self.root / name for name in ("OUTPUT", "PATH", "STEP_SUMMARY")}
        for file in files.values():
            file.write_text("")
        variables = {
            **os.environ,
            **{f"GITHUB_{name}": str(file) for name, file in files.items()},
            "GITHUB_ACTIONS": "true",
            "GITHUB_WORKFLOW": "workflow",
            "GITHUB_WORKSPACE": str(self.workspace),
            "OFFLOADKIT_GITHUB": "",
            "PATH": os.pathsep.join([str(self._program(self.root)), os.environ["PATH"]]),
            "RUNNER_TEMP": str(self.temp),
        }
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=self.workspace,
            env=variables | self.env | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        job.ok &= done.returncode == 0
        job.stdout = done.stdout.decode(errors="replace")
        job.log += job.stdout + done.stderr.decode(errors="replace")
        job.summary += files["STEP_SUMMARY"].read_text()
        job.outputs = dict(line.split("=", 1) for line in files["OUTPUT"].read_text().splitlines())
        return job

    def run(self, workflow, skip=()):
        """Gives the jobs by their ids. A job whose name is in `skip` is lost."""
        self.runs += 1
        self.artifacts = {}
        jobs, needs = {}, {}
        for key, spec in workflow["jobs"].items():
            context = {"needs": needs, "github": {"run_id": self.runs, "run_attempt": 1}}
            waits = spec.get("needs", [])
            waits = [waits] if isinstance(waits, str) else waits
            assert is_due(spec, context, all(job.ok for w in waits for job in jobs[w])), jobs
            rows = [{}]
            if strategy := spec.get("strategy"):
                rows = evaluate(EXPRESSION.sub(r"\1", strategy["matrix"]), context)["include"]
            jobs[key] = []
            for index, row in enumerate(rows):
                context |= {"matrix": row, "strategy": {"job-index": index}, "steps": {}}
                if (name := fill(spec.get("name", key), context)) not in skip:
                    shutil.rmtree(self.temp)
                    self.temp.mkdir()
                    shutil.rmtree(self.workspace / "build", ignore_errors=True)
                    jobs[key].append(job := Job(name))
                    self._steps(spec["steps"], context, job, {"GITHUB_JOB": key})
                    needs[key] = {"outputs": fill(spec.get("outputs", {}), context)}
        return jobs

    def action(self, **inputs):
        """Runs a job with just the action."""
        given = {name.replace("_", "-"): value for name, value in inputs.items()}
        steps = [{"uses": "./ci/action", "with": given}]
        return self.run({"jobs": {"only": {"steps": steps}}})["only"][0]

    def _steps(self, steps, context, job, env):
        for step in steps:
            if not is_due(step, context, job.ok):
                continue
            given, outputs = fill(step.get("with", {}), context), {}
            if "run" in step:
                variables = env | fill(step.get("env", {}), context)
                outputs = self.shell(step["run"], job, **variables).outputs
            elif step["uses"].endswith("/ci/action"):
                outputs = self._composite(given, context, job, env)
            else:
                stand_in = re.sub(r"^actions/|@.*", "", step["uses"])
                getattr(self, "_" + re.sub(r"\W", "_", stand_in))(given, job)
            context["steps"][step.get("id")] = {"outputs": outputs}

    def _composite(self, given, context, job, env):
        folder = REPOSITORY / "ci/action"
        action = yaml.safe_load((folder / "action.yml").read_text())
        defaults = {name: fill(each["default"], context) for name, each in action["inputs"].items()}
        assert given.keys() <= defaults.keys()
        inner = context | {"inputs": defaults | given, "steps": {}}
        self._steps(action["runs"]["steps"], inner, job, env | {"GITHUB_ACTION_PATH": str(folder)})
        return {name: fill(each["value"], inner) for name, each in action["outputs"].items()}

    def _program(self, prefix):
        program = prefix / "bin/offloadkit"
        if not program.exists():
            program.parent.mkdir(parents=True)
            program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m offloadkit "$@"\n')
            program.chmod(0o755)
        return program.parent

    def _checkout(self, given, job):
        pass

    def _cache_restore(self, given, job):
        if self.has_program and given["key"].startswith("offloadkit-program-"):
            self._program(Path(given["path"]))
        prefixes = [given["key"], *given.get("restore-keys", "").split()]
        keys = (key for start in prefixes for key in reversed(self.caches) if key.startswith(start))
        if key := next(keys, None):
            shutil.copytree(self.caches[key], given["path"], symlinks=True, dirs_exist_ok=True)
            job.restored.append(key)

    def _cache_save(self, given, job):
        if given["key"] not in self.caches:
            copy = self.caches[given["key"]] = self.root / "caches" / given["key"]
            shutil.copytree(given["path"], copy, symlinks=True)

    def _upload_artifact(self, given, job):
        name, path = given["name"], Path(given["path"])
        assert name not in self.artifacts
        assert not set(name) & set('":<>|*?\r\n\\/')
        files = path.iterdir() if path.is_dir() else [path]
        self.artifacts[name] = {file.name: file.read_bytes() for file in files}

    def _download_artifact(self, given, job):
        for name in fnmatch.filter(self.artifacts, given["pattern"]):
            Path(given["path"]).mkdir(exist_ok=True)
            for file, content in self.artifacts[name].items():
                Path(given["path"], file).write_bytes(content)

    def uploaded(self, kind):
        artifacts = fnmatch.filter(self.artifacts, f"offloadkit-{kind}*")
        return [content for name in artifacts for content in self.artifacts[name].values()]


@pytest.fixture
def github(tmp_path):
    return GitHub(tmp_path)


@pytest.fixture
def no_compilers(tmp_path):
    """The variables of a fresh runner."""
    return {"OFFLOADKIT_TOOLCHAIN_DIR": str(tmp_path / "none"), "OFFLOADKIT_TOOLCHAIN": ""}

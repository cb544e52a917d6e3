"""A project folder in which the tests run the real command line."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[3]


@dataclass(frozen=True)
class Build:
    text: str
    document: dict

    @property
    def cells(self):
        return {cell["id"]: cell for cell in self.document["cells"]}

    @property
    def statuses(self):
        return {name: cell["status"] for name, cell in self.cells.items()}

    @property
    def cell(self):
        (only,) = self.document["cells"]
        return only


@dataclass(frozen=True)
class Workspace:
    folder: Path

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(textwrap.dedent(text))

    def configure(self, body, matrix='["spir64"], drivers=["old"]'):
        """Writes a config whose `body` starts on line 3."""
        head = f"from offloadkit import Matrix, Project\nproject = Project(Matrix({matrix}))\n"
        self.write({"offloadfile.py": head + textwrap.dedent(body).lstrip()})

    def copy(self, folder):
        ignore = shutil.ignore_patterns("build")
        shutil.copytree(REPOSITORY / folder, self.folder, ignore=ignore, dirs_exist_ok=True)

    def start(self, *arguments, env=None, **options):
        command = [sys.executable, "-m", "offloadkit", *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | (env or {}), **options)

    def offloadkit(self, *arguments, env=None):
        return self.finish(self.start(*arguments, env=env))

    def finish(self, process, patience=900):
        """Turns a hang into a failure."""
        with process:
            try:
                output = process.communicate(timeout=patience)
            finally:
                process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, *output)

    def build(self, *arguments, status=0, env=None):
        done = self.offloadkit("build", "--json", "-", *arguments, env=env)
        assert done.returncode == status, done.stderr
        return Build(done.stderr, json.loads(done.stdout))

    def stages_run(self, cell):
        """The stages that really ran when the cell's commands were last taken up."""
        lines = (Path(cell["folder"]) / "records.jsonl").read_text().splitlines()
        records = [json.loads(line)["record"] for line in lines]
        for record in records:
            records += record["children"]
        return [r for r in records if r["kind"] != "command" and not r["reused"]]

    def run_plainly(self, cell):
        """Runs a cell's commands without offloadkit, and tells whether they all pass."""
        for command in cell["commands"]:
            Path(command["output"]).unlink(missing_ok=True)
            Path(command["output"]).parent.mkdir(parents=True, exist_ok=True)
        return all(
            subprocess.run(
                command["argv"], cwd=command["cwd"], env=os.environ | command["env"]
            ).returncode
            == 0
            for command in cell["commands"]
        )


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture(scope="module")
def module_workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="session")
def output_of(toolchain):
    """Runs a program that was built, and returns what it prints."""
    return lambda program: subprocess.check_output(
        [program], env=os.environ | toolchain.run_env, text=True
    )


BARE_PROGRAM = """
#include "rate.hpp"
extern "C" int printf(const char *, ...);
template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }
void scale(int *values) { launch<class Scale>([=] { *values *= RATE; }); }
int main() { printf("%d", RATE); }
"""


@pytest.fixture
def bare(workspace):
    """A workspace with a kernel that compiles in a blink, in a program that prints RATE."""
    workspace.write(
        {
            "app/main.cpp": BARE_PROGRAM,
            "app/include/rate.hpp": "#ifndef RATE\n#define RATE 3\n#endif\n",
        }
    )
    (workspace.folder / "app/shadow").mkdir()
    return workspace


@pytest.fixture(scope="session")
def contents():
    """Gives all that is in a folder, to show that nothing was written there."""
    return lambda folder: {p: p.is_file() and p.read_bytes() for p in folder.rglob("*")}

"""A folder of lit tests, run by the real command line.

Most tests here have RUN lines that compile nothing. In the cell spir64 the CPU is their device; in
nvptx there is none, since the released DPC++ has no CUDA adapter.
"""

import json
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[3]
KERNEL = """
template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }
void scale(int *values) { launch<class Scale>([=] { *values *= 1234; }); }
"""


@dataclass(frozen=True)
class Outcome:
    text: str
    tests: list

    @property
    def statuses(self):
        assert len({test["name"] for test in self.tests}) == len(self.tests)
        return {test["name"]: test["status"] for test in self.tests}

    @property
    def by_cell(self):
        return {(test["name"], test["cell"]): test["status"] for test in self.tests}

    def __getitem__(self, name):
        (only,) = (test for test in self.tests if test["name"] == name)
        return only


@dataclass(frozen=True)
class Folder:
    path: Path
    kernel = KERNEL
    repository = REPOSITORY

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(textwrap.dedent(text))

    def python(self, *arguments, status=0):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.path, capture_output=True, text=True, timeout=1500)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def offloadkit(self, *arguments, status=0):
        return self.python("-m", "offloadkit", "test", *arguments, status=status)

    def test(self, *arguments, targets="spir64", status=0):
        options = ["--targets", targets] if targets else []
        done = self.offloadkit("--json", "-", *options, *arguments, status=status)
        return Outcome(done.stderr, json.loads(done.stdout)["tests"])

    def expand(self, *arguments):
        """The lines of each "name [cell]", with single spaces."""
        lines = {}
        for line in self.offloadkit("--dry-run", *arguments).stdout.splitlines():
            if line.startswith(" "):
                lines[next(reversed(lines))].append(" ".join(line.split()))
            else:
                lines[line] = []
        return lines


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    return Folder(tmp_path / "project")

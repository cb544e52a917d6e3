"""A project folder, and failures that are cheap to provoke on the real compilers."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from offloadkit.debug import triage

# Kernels without <sycl/sycl.hpp> pass through every stage, in a tenth of the time.
LAUNCH = """
template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }
"""
# Each vendor's back end fails on another of these kernels.
FAULTS = f"""{LAUNCH}
#if defined(__SYCL_DEVICE_ONLY__) && defined(__AMDGCN__)
extern "C" __attribute__((sycl_device)) int sdot(int, int, int, bool) __asm("llvm.amdgcn.sdot4");
#else
inline int sdot(int a, int b, int sum, bool) {{ return a * b + sum; }}
#endif
extern const int table[4] __asm("lookup.table");
const int table[4] = {{2, 3, 5, 7}};
void scale(int *v) {{ launch<class Scale>([=] {{ *v *= 3; }}); }}
void dot(int *v) {{ launch<class Dot>([=] {{ *v = sdot(v[1], v[2], 1, false); }}); }}
void look(int *v) {{ launch<class LookUp>([=] {{ *v = table[*v % 4]; }}); }}
void damp(double *v) {{ launch<class Damp>([=] {{ *v *= 0.9; }}); }}
"""


@dataclass(frozen=True)
class Desk:
    """`project` is where commands run. Reproducers go beside it."""

    root: Path
    launch = LAUNCH
    faults = FAULTS

    @property
    def project(self):
        return self.root / "prój $x"

    @property
    def bug(self):
        return self.root / "bug"

    def write(self, name, text, executable=False):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if executable else 0o644)
        return path

    def start(self, *arguments, env=None):
        self.project.mkdir(exist_ok=True)
        return subprocess.Popen(
            [sys.executable, "-m", "offloadkit", *map(str, arguments)],
            cwd=self.project,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def offloadkit(self, *arguments, status=0, env=None):
        with self.start(*arguments, env=env) as process:
            done = subprocess.CompletedProcess(process.args, None, *process.communicate())
        assert process.returncode == status, done.stdout + done.stderr
        return done

    def json(self, command, *arguments, **options):
        return json.loads(self.offloadkit(command, "--json", "-", *arguments, **options).stdout)

    def pack(self, *arguments, env=None):
        """Builds one cell that fails, packs it into `bug`, and returns its failure."""
        [cell] = self.json("build", *arguments, status=1, env=env)["cells"]
        self.offloadkit("repro", cell["id"], "-o", self.bug, env=env)
        return cell["failure"]

    def pack_fault(self, target, driver="old"):
        self.write("faults.cpp", FAULTS)
        return self.pack("faults.cpp", "--shared", "--targets", target, "--drivers", driver)

    def replay(self, folder=None, **env):
        script = (folder or self.bug) / "replay.sh"
        return subprocess.run(
            [script], cwd="/", env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )

    def signatures(self, folder=None, **env):
        """Those in the output of replay.sh, which gets no variable but `env`."""
        done = self.replay(folder, **env)
        assert done.returncode not in (0, 125), done.stdout
        return [failure.signature for failure in triage([[done.stdout]]).failures]

    def inputs(self, folder=None):
        inputs = (folder or self.bug) / "inputs"
        files = (path for path in inputs.rglob("*") if path.is_file())
        return {str(path.relative_to(inputs)): path.read_bytes() for path in files}


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)

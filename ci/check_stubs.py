"""Fails if _core.pyi and the compiled module disagree."""

import subprocess
import sys

stubtest = subprocess.run(
    [sys.executable, "-m", "mypy.stubtest", "--concise", "offloadkit._core"],
    stdout=subprocess.PIPE,
    text=True,
)
findings = stubtest.stdout.splitlines()
# pybind11 gives every class a metaclass that no stub can name.
differences = [line for line in findings if "metaclass differs" not in line]
if differences or (stubtest.returncode and not findings):
    sys.exit("\n".join(differences) or "stubtest did not run")

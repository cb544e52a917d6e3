"""Fails if _core.pyi and the compiled module disagree."""

import re
import subprocess
import sys

# pybind11 gives every class a metaclass, and a catch-all __init__ if it has no constructor.
PYBIND11_HABITS = r"metaclass differs|__init__ is inconsistent, stub does not have \*+(kw)?args"

stubtest = subprocess.run(
    [sys.executable, "-m", "mypy.stubtest", "--concise", "offloadkit._core"],
    stdout=subprocess.PIPE,
    text=True,
)
findings = stubtest.stdout.splitlines()
differences = [line for line in findings if not re.search(PYBIND11_HABITS, line)]
if differences or (stubtest.returncode and not findings):
    sys.exit("\n".join(differences) or "stubtest did not run")

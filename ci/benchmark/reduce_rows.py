"""Times `offloadkit reduce` beside llvm-reduce alone, on one bad kernel among 50 healthy ones.

Both start from the same bitcode, and use the same llvm-reduce on all cores. Alone, it has the test
that people write: the failing command, and grep for the message.
"""

import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from offloadkit.debug.repro.reproducer import INPUTS, load, read_inputs
from offloadkit.debug.repro.script import quote
from offloadkit.toolchains.reducers import llvm_reducers

CASE = Path(__file__).parents[2] / "tests/cases/unselectable_intrinsic.cpp"
OFFLOADKIT = [sys.executable, "-m", "offloadkit"]
HEALTHY = """
void healthy{n}(sycl::queue &queue, float *values) {{
  queue.parallel_for<class Healthy{n}>(64, [=](sycl::id<1> i) {{
    for (int k = 0; k < values[0]; ++k)
      values[i] = sycl::sin(values[i + k]) * {n} + values[k];
  }});
}}
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    size: int

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU), {self.size:,} B"


def buried_source() -> str:
    """The case has one healthy kernel of its own."""
    head, start, rest = CASE.read_text().partition("void scale(")
    healthy = [HEALTHY.format(n=n) for n in range(49)]
    return "".join([head, *healthy[:25], start, rest, *healthy[25:]])


def timed(argv: list[str | Path], cwd: Path, result: Path) -> Timing:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, cpu_start = time.monotonic(), cpu()
    subprocess.run(argv, cwd=cwd, check=True, capture_output=True)
    return Timing(time.monotonic() - start, cpu() - cpu_start, result.stat().st_size)


def llvm_reduce_alone(bug: Path, work: Path) -> Timing:
    reproducer, [name] = load(bug), read_inputs(bug)
    [program] = reproducer.replay.programs
    words = ['"$1"' if word == name else quote(word) for word in program.argv]
    places = (f"{key}={shlex.quote(path)}" for key, path in reproducer.replay.places.items())
    check = f"{' '.join(words)} 2>&1 | grep -qF {shlex.quote(reproducer.failure.message)}"
    (work / "test.sh").write_text("\n".join(["#!/bin/sh", *places, check, ""]))
    (work / "test.sh").chmod(0o755)
    shutil.copy(bug / name, work / "input.bc")
    reducer = llvm_reducers([], reproducer.llvm_version)[0]
    options = ["--test=./test.sh", "--write-tmp-files-as-bitcode", "-o", "reduced.bc"]
    jobs = f"-j={len(os.sched_getaffinity(0))}"
    return timed([reducer, *options, jobs, "input.bc"], work, work / "reduced.bc")


def measure(work: Path) -> None:
    (work / "buried.cpp").write_text(buried_source())
    build = [*OFFLOADKIT, "build", "buried.cpp", "--shared", "--targets", "amdgcn:gfx900"]
    subprocess.run(build, cwd=work, stdout=subprocess.DEVNULL)
    repro = [*OFFLOADKIT, "repro", "amdgcn", "-o", "bug"]
    subprocess.run(repro, cwd=work, check=True, stdout=subprocess.DEVNULL)
    [file] = (work / "bug" / INPUTS).iterdir()
    before = file.stat().st_size
    alone = llvm_reduce_alone(work / "bug", work)
    ours = timed([*OFFLOADKIT, "reduce", "bug"], work, file)
    print("\n| Input | llvm-reduce alone | offloadkit reduce | Gain |\n|---|---|---|---|")
    print(f"| 51 kernels, {before:,} B | {alone} | {ours} | {alone.seconds / ours.seconds:.2f}x |")


with tempfile.TemporaryDirectory() as folder:
    measure(Path(folder))

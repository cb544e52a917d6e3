"""Times `offloadkit reduce` beside llvm-reduce alone, on one bad kernel among 50 healthy ones.

Usage: python ci/benchmark/reduce_row.py. It prints one row as JSON.

Both start from the same bitcode, and use the same llvm-reduce on all cores. Alone, it has the test
that people write: the failing command, and grep for the message.
"""

import json
import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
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


def measure(work: Path) -> dict[str, object]:
    (work / "buried.cpp").write_text(buried_source())
    build = [*OFFLOADKIT, "build", "buried.cpp", "--shared", "--targets", "amdgcn:gfx900"]
    subprocess.run(build, cwd=work, stdout=subprocess.DEVNULL)
    subprocess.run([*OFFLOADKIT, "repro", "amdgcn", "-o", "bug"], cwd=work, check=True, stdout=2)
    [file] = (work / "bug" / INPUTS).iterdir()
    before = file.stat().st_size
    alone = llvm_reduce_alone(work / "bug", work)
    ours = timed([*OFFLOADKIT, "reduce", "bug"], work, file)
    return {
        "row": "reduce",
        "before": before,
        "offloadkit": asdict(ours),
        "llvm-reduce": asdict(alone),
        "speedup": alone.seconds / ours.seconds,
        "met": ours.size < 4000 and alone.seconds >= 2 * ours.seconds,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(Path(folder)), indent=2))

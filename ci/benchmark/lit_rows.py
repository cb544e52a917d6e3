#!/usr/bin/env python3
"""Times `offloadkit test` beside plain lit on the same commands, and prints a Markdown table.

Plain lit gets one test for each test and cell, whose lines are those that offloadkit would run,
less the launcher. Both run the same number of jobs, and offloadkit starts with an empty cache.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from offloadkit.config import Matrix, Overrides, Project, expand
from offloadkit.testing import shell
from offloadkit.testing.discovery import find_tests
from offloadkit.testing.options import Options

TEST = """\
// RUN: %{{build}} -o %t.out
// RUN: %{{run}} %t.out
#include <cassert>
#include <sycl/sycl.hpp>

int main() {{
  sycl::queue queue;
  constexpr int size = {size};
  float *values = sycl::malloc_shared<float>(size, queue);
  queue.fill(values, 2.0f, size).wait();
  queue.parallel_for<class Test{number}>(size, [=](sycl::id<1> i) {{
    for (int step = 0; step < {number} + 2; ++step)
      values[i] = sycl::{function}(values[i], float(i + step) * {factor}.0f);
  }}).wait();
  assert(values[0] == values[0]);
  sycl::free(values, queue);
}}
"""
FUNCTIONS = ("fmax", "fmin", "hypot", "fdim", "copysign")
LIT_CFG = """\
import lit.formats
config.name = "plain"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest()
"""


def write_test(folder: Path, number: int, factor: int = 3) -> None:
    function = FUNCTIONS[number % len(FUNCTIONS)]
    text = TEST.format(number=number, size=64 * (number + 1), function=function, factor=factor)
    (folder / f"test{number:02}.cpp").write_text(text)


def write_plain_suite(tests: Path, plain: Path, matrix: Overrides) -> int:
    """Returns the number of cells."""
    project = Project(Matrix(), folder=tests)
    options = Options(project, expand(project, matrix), plain / "out", with_mode=True, params={})
    for suite, file, name in find_tests([tests], options):
        for job, _ in suite.jobs(file, name):
            job.folder.mkdir(parents=True)
            local = plain / job.cell
            local.mkdir(exist_ok=True)
            (local / "lit.local.cfg").write_text(f"config.environment = {dict(job.env)!r}\n")
            lines = (shell.readable(line.text).replace(options.launcher, "") for line in job.lines)
            (local / f"{file.stem}.test").write_text("".join(f"RUN: {text}\n" for text in lines))
    (plain / "lit.cfg").write_text(LIT_CFG)
    return len(options.cells)


def timed(command: list[str], cache: Path) -> float:
    """Tests may fail, since some cells show compiler bugs. `check_verdicts` compares the sides."""
    start = time.monotonic()
    env = os.environ | {"OFFLOADKIT_CACHE_DIR": str(cache)}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(f"{shlex.join(command)} failed:\n{done.stdout}{done.stderr}")
    return time.monotonic() - start


def check_verdicts(plain: Path, ours: Path) -> None:
    theirs = {
        test["name"].removeprefix("plain :: ").removesuffix(".test"): test["code"] == "PASS"
        for test in json.loads(plain.read_text())["tests"]
    }
    own = {
        f"{test['cell']}/{Path(test['name']).stem}": test["status"] in ("passed", "built")
        for test in json.loads(ours.read_text())["tests"]
    }
    if theirs != own or not any(own.values()):
        sys.exit(f"the verdicts differ, or none is good: {sorted(theirs.items() ^ own.items())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=20)
    parser.add_argument("--targets", default="nvptx,amdgcn,spir64_gen")
    parser.add_argument("--modes", default="debug,release")
    parser.add_argument("--drivers", default="old,new")
    parser.add_argument("-j", "--jobs", default=str(len(os.sched_getaffinity(0))))
    arguments = parser.parse_args()
    axes = {axis: getattr(arguments, axis) for axis in ("targets", "modes", "drivers")}

    with tempfile.TemporaryDirectory(prefix="offloadkit-benchmark-") as name:
        folder = Path(name)
        tests, plain = folder / "tests", folder / "plain"
        tests.mkdir()
        for number in range(arguments.tests):
            write_test(tests, number)
        matrix = Overrides(**{axis: values.split(",") for axis, values in axes.items()})
        cells = write_plain_suite(tests, plain, matrix)
        results = folder / "plain.json", folder / "ours.json"
        jobs = ["-j", arguments.jobs]
        lit = [sys.executable, "-c", "import lit.main; lit.main.main()", str(plain), *jobs]
        lit += ["-o", str(results[0])]
        ours = [sys.executable, "-m", "offloadkit", "test", ".", "-C", str(tests), *jobs]
        ours += ["--build-dir", str(folder / "build"), "--json", str(results[1])]
        ours += [f"--{axis}={values}" for axis, values in axes.items()]

        # Plain lit keeps nothing, so its second run would repeat its first.
        baseline = timed(lit, folder / "cache")
        print(f"| {arguments.tests} tests in {cells} cells, -j{arguments.jobs} ", end="")
        print("| plain lit | offloadkit | speed-up |\n|---|--:|--:|--:|")
        for title in ("empty cache", "one test changed"):
            seconds = timed(ours, folder / "cache")
            check_verdicts(*results)
            row = f"| {title} | {baseline:.1f} s | {seconds:.1f} s | {baseline / seconds:.1f}x |"
            print(row, flush=True)
            write_test(tests, 0, factor=5)


if __name__ == "__main__":
    main()

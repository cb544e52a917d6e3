"""Thousands of commands on a compiler that does next to nothing, so that all time is our own."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from contenders import Ninja, Offloadkit, timed

CONFIG = """from offloadkit import Matrix, Project
project = Project(Matrix(targets=["spir64"], toolchains=[{compiler!r}]))
for part in range({parts}):
    project.shared_library(f"part{{part}}", sources=[f"part{{part}}/*.cpp"])
"""
# Runs the command line in this interpreter, to tell its own use from that of its children.
MEASURED = """import json, resource, sys
from offloadkit.cli import main
status = main(sys.argv[1:])
own = resource.getrusage(resource.RUSAGE_SELF)
print(json.dumps([status, own.ru_utime + own.ru_stime, own.ru_maxrss]), file=sys.stderr)
"""


def make_compiler(folder):
    source = Path(__file__).parents[2] / "tests/fake_compiler/clang.cpp"
    subprocess.run(["c++", "-O2", "-std=c++17", source, "-o", folder / "clang++"], check=True)
    (folder / "ld").symlink_to("clang++")
    return str(folder / "clang++")


def make_project(folder, compiler, commands):
    """Libraries of 99 sources each."""
    for part in range(commands // 100):
        (folder / f"part{part}").mkdir(parents=True)
        for source in range(99):
            (folder / f"part{part}/{source}.cpp").write_text(f"{part} {source}\n")
    (folder / "offloadfile.py").write_text(CONFIG.format(compiler=compiler, parts=commands // 100))


def own_use(contender):
    argv, env = contender.command()
    seconds, done = timed([sys.executable, "-c", MEASURED, *argv[1:]], env=env)
    status, processor, kibibytes = json.loads(done.stderr.splitlines()[-1])
    assert status == 0, done.stdout + done.stderr
    return f"{seconds:.2f} s, {processor:.2f} s of CPU, {kibibytes >> 10} MB"


def main():
    print("\n| Commands | Empty cache | Warm cache | Nothing to do | Ninja | Allowed |")
    print("|---|---|---|---|---|---|")
    for commands in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            make_project(work / "project", make_compiler(work), commands)
            ours, ninja = (
                Offloadkit("ours", work / "project", work),
                Ninja("ninja", work / "project", work),
            )
            cold = own_use(ours)
            ours.new_folder()
            warm = own_use(ours)
            ninja.build()
            idle, check = (
                median(contender.build() for _ in range(7)) for contender in (ours, ninja)
            )
            python = median(timed([sys.executable, "-c", "pass"])[0] for _ in range(7))
            allowed = 5 * check + 10 * python
            print(
                f"| {commands:,} | {cold} | {warm} "
                f"| {idle:.3f} s | {check:.3f} s | {allowed:.3f} s |"
            )


if __name__ == "__main__":
    main()

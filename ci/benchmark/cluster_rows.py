"""What a cluster costs: the same builds here, and on one worker for each of the same cores.

Usage: cluster_rows.py [COMMANDS [OPTION...]], where the options narrow the reference project.
"""

import logging
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from contenders import JOBS, Offloadkit
from distributed import LocalCluster
from scale_rows import make_compiler, make_project

ALLOWED_OVERHEAD = 0.10


@dataclass
class WithOptions(Offloadkit):
    options: tuple = ()

    def command(self):
        argv, env = super().command()
        return [*argv, *self.options], env

    def binaries(self):
        return {name: (self.folder / name).stat().st_size for name in self.programs()}


def measure(case, project, options=()):
    """Prints the rows from an empty cache and with nothing to do. Gives the first's overhead."""
    local, remote = (WithOptions(name, project, project.parent) for name in ("near", "away"))
    with LocalCluster(
        n_workers=int(JOBS),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        env={"OFFLOADKIT_CACHE_DIR": str(remote.cache)},
        silence_logs=logging.ERROR,
    ) as cluster:
        local.options = options
        remote.options = (*options, "--scheduler", cluster.scheduler_address, "--workers", JOBS)
        overheads = []
        for state in ("empty cache", "nothing to do"):
            here, there = local.build(), remote.build()
            assert local.binaries() == remote.binaries() != {}
            overheads.append(there / here - 1)
            stages = f"{local.stages()['run']:,}, {remote.stages()['run']:,}"
            print(
                f"| {case}, {state} | {here:.2f} s | {there:.2f} s "
                f"| {there - here:+.2f} s, {overheads[-1]:+.0%} | {stages} |",
                flush=True,
            )
    return overheads[0]


def main(commands="10000", *options):
    print(f"\n| On {JOBS} cores | Local | {JOBS} workers | Overhead | Stages run |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        project = shutil.copytree(Path(__file__).with_name("reference"), Path(name, "project"))
        overhead = measure("Reference project", project, options or ("--modes", "release"))
    with tempfile.TemporaryDirectory() as name:
        project, cells = Path(name, "project"), 10
        make_project(project, make_compiler(Path(name)), int(commands) // cells, cells)
        measure(f"{int(commands):,} fake commands in {cells} cells", project)
    if overhead > ALLOWED_OVERHEAD:
        sys.exit(f"The overhead is {overhead:.0%}, and at most {ALLOWED_OVERHEAD:.0%} is allowed")


if __name__ == "__main__":
    main(*sys.argv[1:])

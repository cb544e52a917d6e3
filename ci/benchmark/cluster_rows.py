"""What a cluster costs: the same builds here, and on one worker for each of the same cores.

Usage: cluster_rows.py [COMMANDS [OPTION...]], where COMMANDS is a multiple of 1,000 and the
options narrow the reference project.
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

from offloadkit.build.folder import RESULT_FILE
from offloadkit.build.saved import read_cells

ALLOWED_OVERHEAD = 0.10
CELLS = 10
# Each cell has sources of its own, so that no stage is shared.
CONFIG = """from offloadkit import Matrix, Project
axes = {{"tenth": [str(n) for n in range({cells})]}}
project = Project(Matrix(targets=["spir64"], toolchains=[{compiler!r}], axes=axes))
for n in range(0, {parts}, {cells}):
    project.shared_library(f"a{{n}}", lambda c, n=n: [f"part{{n + int(c['tenth'])}}/*.cpp"])
"""


@dataclass
class WithOptions(Offloadkit):
    options: tuple = ()

    def command(self):
        argv, env = super().command()
        return [*argv, *self.options], env

    def binaries(self):
        cells = read_cells(self.folder / RESULT_FILE)
        return {(c.id, file.name): file.stat().st_size for c in cells for file in c.outputs}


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


def measure_scale(work, commands):
    project, compiler = work / "project", make_compiler(work)
    make_project(project, compiler, commands)
    config = CONFIG.format(compiler=compiler, parts=commands // 100, cells=CELLS)
    (project / "offloadfile.py").write_text(config)
    measure(f"{commands:,} fake commands in {CELLS} cells", project)


def main(commands="10000", *options):
    print(f"\n| On {JOBS} cores | Local | {JOBS} workers | Overhead | Stages run |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        project = shutil.copytree(Path(__file__).with_name("reference"), Path(name, "project"))
        overhead = measure("Reference project", project, options or ("--modes", "release"))
    with tempfile.TemporaryDirectory() as name:
        measure_scale(Path(name), int(commands))
    if overhead > ALLOWED_OVERHEAD:
        sys.exit(f"The overhead is {overhead:.0%}, and at most {ALLOWED_OVERHEAD:.0%} is allowed")


if __name__ == "__main__":
    main(*sys.argv[1:])

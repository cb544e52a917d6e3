"""A fresh machine with a warm shared store: another checkout, an empty cache, and six cells."""

import os
import shutil
import tempfile
from pathlib import Path

from contenders import JOBS, Offloadkit

CONFIG = """from offloadkit import Matrix, Project
project = Project(Matrix(targets=["nvptx", "amdgcn", "spir64_gen"], drivers=["old", "new"]))
project.executable("saxpy", sources=["saxpy.cpp"])
"""


def fresh_machine(name, work):
    project = work / name
    project.mkdir()
    (project / "offloadfile.py").write_text(CONFIG)
    shutil.copy(Path(__file__).parents[2] / "configs/quickstart/saxpy.cpp", project)
    return Offloadkit(name, project, work)


def row(case, machine):
    seconds, stages = machine.build(), machine.stages()
    print(f"| {case} | {seconds:.2f} s | {stages['run']}, {stages['reused']} |", flush=True)


with tempfile.TemporaryDirectory() as name:
    work = Path(name)
    print(f"\n| A fresh machine, at -j {JOBS} | offloadkit | Stages run, reused |\n|---|---|---|")
    os.environ.pop("OFFLOADKIT_SHARED_CACHE", None)
    row("No shared store", fresh_machine("alone", work))
    os.environ["OFFLOADKIT_SHARED_CACHE"] = str(work / "store")
    row("An empty shared folder, which it fills", fresh_machine("first", work))
    row("A warm shared folder", fresh_machine("second", work))

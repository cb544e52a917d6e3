"""One file in one cell, from nothing; and what a hit costs beside a hit in ccache."""

import shutil
import tempfile
from pathlib import Path
from statistics import median

from contenders import Race, timed

from offloadkit.toolchains import find_toolchain, parse_target

CONFIG = """from offloadkit import Matrix, Project
project = Project(Matrix(targets=["nvptx"]))
project.executable("saxpy", sources=["saxpy.cpp"])
"""


def from_nothing(contender):
    contender.forget_everything()
    return contender.build()


def hits(project, source, flags):
    """The median of 100 hits for each launcher, taken in turns."""
    env = {"CCACHE_DIR": str(project / "ccache"), "OFFLOADKIT_CACHE_DIR": str(project / "cache")}
    command = [find_toolchain(None).compiler, *flags, "-O2", "-c", source, "-o", "hit.o"]
    seconds = {"ccache": [], "offloadkit-launch": []}
    for _ in range(102):
        for launcher, found in seconds.items():
            took, done = timed([launcher, *command], project, env)
            assert done.returncode == 0, done.stderr
            found.append(took)
    return " | ".join(f"{median(found[2:]) * 1000:.1f} ms" for found in seconds.values())


with tempfile.TemporaryDirectory() as name:
    project = Path(name, "project")
    project.mkdir()
    (project / "offloadfile.py").write_text(CONFIG)
    (project / "small.cpp").write_text('#include <cstdio>\nint main() { std::puts(""); }\n')
    (source,) = (Path(__file__).parents[2] / "configs/quickstart").glob("*.cpp")
    shutil.copy(source, project / "saxpy.cpp")

    race = Race(project, Path(name))
    turns = [[from_nothing(contender) for contender in race.all] for _ in range(3)]
    race.row(
        "One file in one cell, empty cache", [median(times) for times in zip(*turns, strict=True)]
    )

    sycl = find_toolchain(None).invocation([parse_target("nvptx")], "old").compile_flags
    print("\n| A hit | ccache | offloadkit-launch |\n|---|---|---|")
    print(f"| A SYCL file | {hits(project, 'saxpy.cpp', sycl)} |")
    print(f"| A file of two lines | {hits(project, 'small.cpp', [])} |")

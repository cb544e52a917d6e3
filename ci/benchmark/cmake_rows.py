"""The reference sources as a CMake project in twelve cells, beside CMake with Ninja and ccache."""

import shlex
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from contenders import JOBS, Contender, Offloadkit, Race, timed

from offloadkit.config import Overrides, expand, load_project

LISTS = """
cmake_minimum_required(VERSION 3.21)
project(pipeline CXX)
file(GLOB sources *.cpp)
add_executable(pipeline ${sources})
separate_arguments(OFFLOAD_COMPILE UNIX_COMMAND "${OFFLOAD_COMPILE}")
target_compile_options(pipeline PRIVATE -fsycl ${OFFLOAD_COMPILE})
target_link_options(pipeline PRIVATE -fsycl "SHELL:${OFFLOAD_LINK}")
"""


class Built(Contender):
    def programs(self):
        programs = self.folder.rglob("pipeline")
        return {path.relative_to(self.folder).parts[0] for path in programs}


class Ours(Built, Offloadkit):
    pass


class CMake(Built):
    """Configures a folder for each cell, and builds as many at once as there are cores.

    Only the program gets the flags for offloading, so that configuring stays cheap.
    """

    def build(self):
        cells = expand(load_project(self.project), Overrides())
        invocations = [cell.invocation() for cell in cells]
        start = time.perf_counter()
        with ThreadPoolExecutor(int(JOBS)) as executor:
            list(executor.map(self._build_cell, cells, invocations))
        return time.perf_counter() - start

    def _build_cell(self, cell, invocation):
        folder, env = self.folder / cell.id, {**invocation.env, "CCACHE_DIR": str(self.cache)}
        # Without this, ccache finds nothing in a new folder that has debug info.
        env |= {"CCACHE_NOHASHDIR": "1"}
        if not folder.exists():
            options = {
                "CMAKE_CXX_COMPILER": cell.toolchain.compiler,
                "CMAKE_BUILD_TYPE": cell.mode.title(),
                "CMAKE_CXX_FLAGS": shlex.join(cell.flags),
                "CMAKE_CXX_COMPILER_LAUNCHER": "ccache" if self.name == "ccache" else "",
                "OFFLOAD_COMPILE": shlex.join(invocation.compile_flags),
                "OFFLOAD_LINK": shlex.join(invocation.link_flags),
            }
            argv = ["cmake", "-G", "Ninja", "-S", self.project, "-B", folder]
            done = timed([*argv, *(f"-D{k}={v}" for k, v in options.items())], env=env)[1]
            assert done.returncode == 0, done.stderr.decode()
        timed(["ninja", "-C", folder, "-j", "1"], env=env)


with tempfile.TemporaryDirectory() as name:
    work = Path(name)
    project = shutil.copytree(Path(__file__).with_name("reference"), work / "project")
    (project / "CMakeLists.txt").write_text(LISTS)
    race = Race(project, work, ours=Ours, peer=CMake)
    race.edit("offloadfile.py", 'executable("pipeline", sources=["*.cpp"])', "cmake()")
    from_nothing = race.measure("CMake: empty cache")[0]

    race.edit("blur.cpp", "sum / 25", "sum / 25 + 0.125f")
    race.measure("CMake: one kernel edited")

    # Ninja has no cache, so a new folder is an empty one.
    for contender in race.all[1:]:
        contender.new_folder()
    seconds = [from_nothing, *(contender.build() for contender in race.all[1:])]
    race.row("CMake: new build folder, warm cache", seconds)

"""The ways to build one project: offloadkit, and its plain commands under Ninja and ccache."""

import json
import os
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from offloadkit.build import make_graphs
from offloadkit.config import Overrides, expand, load_project

JOBS = str(len(os.sched_getaffinity(0)))


def timed(argv, cwd=None, env=None):
    """Gives the seconds that the command took, and how it ended."""
    start = time.perf_counter()
    done = subprocess.run(argv, cwd=cwd, env=os.environ | (env or {}), capture_output=True)
    return time.perf_counter() - start, done


@dataclass
class Contender:
    """Has a build folder and a cache of its own in `work`."""

    name: str
    project: Path
    work: Path
    folders: int = 0

    @property
    def folder(self):
        return self.work / f"{self.name}-build-{self.folders}"

    @property
    def cache(self):
        return self.work / f"{self.name}-cache"

    def new_folder(self):
        self.folders += 1

    def forget_everything(self):
        shutil.rmtree(self.cache, ignore_errors=True)
        self.new_folder()

    def programs(self):
        files = self.folder.glob("*/*")
        return {
            f"{path.parent.name}/{path.name}"
            for path in files
            if os.access(path, os.X_OK) and path.is_file()
        }


class Offloadkit(Contender):
    def command(self):
        argv = ["offloadkit", "build", "-C", self.project, "--build-dir", self.folder, "-j", JOBS]
        return argv, {"OFFLOADKIT_CACHE_DIR": str(self.cache)}

    def build(self):
        argv, env = self.command()
        seconds, done = timed(argv, env=env)
        assert done.returncode == 0, done.stdout.decode() + done.stderr.decode()
        return seconds

    def stages(self):
        return json.loads((self.folder / "offloadkit-result.json").read_text())["stages"]


class Ninja(Contender):
    """Called "ccache", it puts ccache before each compile."""

    def build(self, *goals):
        file = self.folder / "build.ninja"
        if not file.exists():
            self.folder.mkdir()
            file.write_text(self._ninja_file())
        argv = ["ninja", "-f", file, "-j", JOBS, "-k", "0", *goals]
        return timed(argv, self.project, {"CCACHE_DIR": str(self.cache)})[0]

    def _ninja_file(self):
        def path(text):
            return text.replace("$", "$$").replace(" ", "$ ").replace(":", "$:")

        project = load_project(self.project)
        lines = [f"builddir = {path(str(self.folder))}", "rule link\n  command = $line"]
        lines.append(
            "rule compile\n  command = $line -MD -MF $out.d\n  depfile = $out.d\n  deps = gcc"
        )
        objects, programs = [], []
        for graph in make_graphs(project, expand(project, Overrides()), self.folder):
            variables = [f"{name}={shlex.quote(value)}" for name, value in graph.env.items()]
            for step in graph.steps:
                compiles = step.action == "compile"
                launcher = ["ccache"] * (compiles and self.name == "ccache")
                line = " ".join([*variables, shlex.join([*launcher, *step.argv])])
                inputs = " ".join(map(path, step.needs or [step.subject]))
                rule = "compile" if compiles else "link"
                lines.append(f"build {path(step.output)}: {rule} {inputs}")
                lines.append(f"  line = {line.replace('$', '$$')}")
                (objects if compiles else programs).append(path(step.output))
        lines += [f"build objects: phony {' '.join(objects)}", f"default {' '.join(programs)}"]
        return "\n".join(lines) + "\n"


class Race:
    """Times all contenders on one tree of sources, and prints a row for each case."""

    def __init__(self, project, work, ours=Offloadkit, peer=Ninja):
        self.project = project
        self.ours = ours("offloadkit", project, work)
        self.peers = [peer("ninja", project, work), peer("ccache", project, work)]
        self.all = [*self.peers, self.ours]
        print(
            f"\n| At -j {JOBS} | Ninja | Ninja + ccache | offloadkit | Gain | Stages run, reused |"
        )
        print("|---|---|---|---|---|---|")

    def edit(self, name, old, new):
        text = (self.project / name).read_text()
        assert old in text
        (self.project / name).write_text(text.replace(old, new, 1))

    def row(self, case, seconds):
        assert all(peer.programs() == self.ours.programs() != set() for peer in self.peers)
        *peers, ours = seconds
        stages = self.ours.stages()
        figures = " | ".join(f"{value:.2f} s" for value in seconds)
        gain = min(peers) / ours
        print(
            f"| {case} | {figures} | {gain:.2f}x | {stages['run']}, {stages['reused']} |",
            flush=True,
        )

    def measure(self, case):
        seconds = [contender.build() for contender in self.all]
        self.row(case, seconds)
        return seconds

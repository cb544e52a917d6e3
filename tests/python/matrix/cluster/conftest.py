"""Real Dask schedulers and workers, each a process of its own that listens on loopback only."""

import contextlib
import json
import os
import shlex
import signal
import sys
import time

import psutil
import pytest

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def eventually(condition, patience=120):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def listening_hosts(*processes):
    family = [each for p in processes for each in (p, *p.children(recursive=True))]
    sockets = (socket for process in family for socket in process.net_connections())
    return {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN}


class Site:
    """A scheduler, and the workers that a test adds to it."""

    eventually = staticmethod(eventually)
    listening_hosts = staticmethod(listening_hosts)

    def __init__(self, folder):
        self.folder, self.file, self.processes = folder, folder / "scheduler.json", {}
        self._start("scheduler", "dask_scheduler", ["--port", "0"])
        eventually(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]
        self.options = ["--scheduler", self.address]

    def add(self, name, env=None, mounts=None):
        """`mounts` makes it another machine, on which each path shows the file that it maps to."""
        prefix = []
        if mounts:
            binds = (shlex.join(["mount", "--bind", str(b), str(a)]) for a, b in mounts.items())
            script = " && ".join([*binds, 'exec "$@"'])
            prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
        options = ["--name", name, "--nthreads", "1", "--no-nanny"]
        options += ["--local-directory", self.folder]
        self._start(name, "dask_worker", options, prefix, {"OFFLOADKIT_WORKER": name} | (env or {}))
        return self

    def ready(self):
        logs = [self.folder / f"{name}.log" for name in self.processes if name != "scheduler"]
        eventually(lambda: all("Registered to" in log.read_text() for log in logs))
        return self

    def compilers(self, name=None):
        """The fake compilers that run under one worker, or under any."""
        found = []
        for process in [self.processes[name]] if name else self.processes.values():
            with contextlib.suppress(psutil.NoSuchProcess):
                children = process.children(recursive=True)
                found += [child for child in children if "-cc1" in child.cmdline()]
        return found

    def close(self):
        for process in self.processes.values():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _start(self, name, module, options, prefix=(), env=None):
        argv = [*prefix, sys.executable, "-m", f"distributed.cli.{module}", *LOOPBACK, *options]
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = psutil.Popen(
                [*map(str, argv), "--scheduler-file", str(self.file)],
                cwd=self.folder,
                env=os.environ | (env or {}),
                stdout=log,
                stderr=log,
                start_new_session=True,
            )


@pytest.fixture
def site(tmp_path_factory):
    """Has no workers yet."""
    with contextlib.closing(Site(tmp_path_factory.mktemp("site"))) as site:
        yield site


@pytest.fixture(scope="session")
def pair(tmp_path_factory, shared_cache):
    """Two workers that no test harms. Only "rich" has a device, which is the CPU."""
    with contextlib.closing(Site(tmp_path_factory.mktemp("pair"))) as site:
        site.add("poor", {"SYCL_DEVICE_ALLOWLIST": "BackendName:cuda"})
        yield site.add("rich").ready()


@pytest.fixture
def faked(workspace, fake_compiler):
    """Gives a function that makes a cell of each list of sources, with the fake compiler."""

    def configure(*cells, compiler=fake_compiler, more=""):
        for number, texts in enumerate(cells):
            # The folder's name keeps the tests from reusing each other's stages.
            own = {f"{number}/{i}.cpp": f"{t}\n{workspace.folder}\n" for i, t in enumerate(texts)}
            workspace.write(own)
        axes = {"part": [str(number) for number in range(len(cells))]}
        workspace.configure(
            f'project.shared_library("a", sources=lambda cell: [cell["part"] + "/*.cpp"])\n{more}',
            f'["spir64"], toolchains=[{str(compiler)!r}], axes={axes}',
        )
        return workspace

    return configure

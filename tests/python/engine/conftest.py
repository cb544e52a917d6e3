"""A small project that the engine builds, and the plain driver to hold it against."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from offloadkit import _core


class Workspace:
    """Compiles each source and links a library. Tests change the attributes between builds."""

    def __init__(self, root, compiler):
        root.mkdir()
        self.root = root
        self.compiler = str(compiler)
        self.sources = ["main.cpp"]
        self.flags = []
        self.link_flags = ["-shared", "-nostdlib"]
        self.env = {}
        self.settings = {}

    def write(self, name, text, executable=False):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if executable:
            path.chmod(0o755)
        return path

    def forge(self, name, text):
        """Edits a file so that its size and its time of modification stay the same."""
        before = (self.root / name).stat()
        path = self.write(name, text)
        assert path.stat().st_size == before.st_size
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def run(self, *argv):
        subprocess.run(argv, cwd=self.root, check=True, env=os.environ | self.env)

    def commands(self, folder):
        """Each as its arguments, its output and the positions of those that it needs."""
        objects = [f"{folder}/{Path(source).stem}.o" for source in self.sources]
        compiles = [
            ([self.compiler, "-fPIC", *self.flags, "-c", source, "-o", output], output, [])
            for source, output in zip(self.sources, objects, strict=True)
        ]
        library = f"{folder}/library.so"
        link = [self.compiler, *objects, *self.link_flags, "-o", library]
        return [*compiles, (link, library, list(range(len(objects))))]

    def build(self, folder="first-folder", report=lambda position, record: None):
        commands = [
            _core.Command(argv, str(self.root), self.env, output, needs)
            for argv, output, needs in self.commands(folder)
        ]
        return _core.build(commands, self.root / folder, _core.Settings(**self.settings), report)

    def start_build(self, folder="first-folder", **options):
        """The same in a process of its own, whose status is 0 if every command succeeded."""
        script = f"""if True:
            import sys
            from offloadkit import _core
            commands = [_core.Command(argv, ".", {self.env!r}, output, needs)
                        for argv, output, needs in {self.commands(folder)!r}]
            settings = _core.Settings(**{self.settings!r})
            try:
                records = _core.build(commands, {folder!r}, settings, lambda *event: None)
            except KeyboardInterrupt:
                sys.exit(130)
            sys.exit(not all(record and record.ok for record in records))"""
        return subprocess.Popen([sys.executable, "-c", script], cwd=self.root, **options)

    def files(self, folder="first-folder"):
        paths = (self.root / folder).rglob("[!.]*")
        return {path.name: path.read_bytes() for path in paths if path.is_file()}

    def plain(self, folder):
        """What the plain commands give at the same paths: how each ends, and the files."""
        place, aside = self.root / folder, self.root / "aside"
        place.rename(aside)
        place.mkdir()
        endings = []
        for argv, _, needs in self.commands(folder):
            if any(endings[need][0] for need in needs):
                endings.append(None)
                continue
            done = subprocess.run(
                argv, cwd=self.root, env=os.environ | self.env, capture_output=True, text=True
            )
            endings.append((done.returncode, done.stderr))
        files = self.files(folder)
        shutil.rmtree(place)
        aside.rename(place)
        return endings, files

    def check(self, folder="first-folder"):
        """Builds, and requires the plain driver's verdicts, diagnostics and bytes."""
        records = self.build(folder)
        endings, files = self.plain(folder)
        assert [record and (record.exit_code, record.stderr) for record in records] == endings
        ours = self.files(folder)
        assert ours.keys() == files.keys()
        assert [name for name in files if ours[name] != files[name]] == []
        return records

    def stages_run(self, folder="first-folder"):
        return [stage.kind for stage in self.stages(self.build(folder)) if not stage.reused]

    @staticmethod
    def stages(records):
        found = []
        for record in filter(None, records):
            found += [record] * (record.kind != "command") + Workspace.stages(record.children)
        return found

    def require_noticed(self, change, shows=True):
        """The change reaches the result, both on a warm cache and in the folder already built."""
        assert all(record.ok for record in self.build())
        assert self.stages_run() == []
        before = self.files()
        change()
        assert any(record.stages_run for record in filter(None, self.check("second-folder")))
        self.check()
        assert not shows or self.files() != before

    def processes(self):
        """The ids of the live processes that work in the project's folder."""
        found = []
        for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
            with contextlib.suppress(OSError):
                found += [name] * (Path("/proc", name, "cwd").readlink() == self.root)
        return found

    def await_no_process(self):
        deadline = time.monotonic() + 60
        while self.processes():
            assert time.monotonic() < deadline, "a child outlived the build"
            time.sleep(0.01)

    def await_file(self, name):
        deadline = time.monotonic() + 120
        while not (self.root / name).exists():
            assert time.monotonic() < deadline, f"{name} never appeared"
            time.sleep(0.005)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """An empty cache, and a pool of cores and memory that no other test draws on."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("OFFLOADKIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def project(tmp_path, own_cache, clang):
    workspace = Workspace(tmp_path / "project", clang)
    workspace.write("include/rate.hpp", "#define RATE 1\n")
    workspace.write("main.cpp", '#include "rate.hpp"\nint rate() { return RATE; }\n')
    workspace.flags = ["-Ishadow", "-Iinclude"]
    return workspace


@pytest.fixture
def fake(tmp_path, own_cache, fake_compiler):
    workspace = Workspace(tmp_path / "project", fake_compiler)
    workspace.write("main.cpp", "text\n")
    return workspace


# A kernel without <sycl/sycl.hpp> passes through every stage, in a tenth of the time.
BARE_KERNEL = """
#include "rate.hpp"
template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }
void scale(int *values) { launch<class Scale>([=] { *values *= RATE; }); }
void shift(int *values) { launch<class Shift>([=] { *values += 7; }); }
int on_host() { return 1; }
"""


@pytest.fixture
def sycl(tmp_path, own_cache, toolchain):
    """Gives a function that makes a workspace for a target and a driver."""
    from offloadkit.toolchains import parse_target

    def make(target, driver="old"):
        invocation = toolchain.invocation([parse_target(target)], driver)
        workspace = Workspace(tmp_path / f"{target}-{driver}", toolchain.compiler)
        workspace.write("include/rate.hpp", "#define RATE 3\n")
        workspace.write("main.cpp", BARE_KERNEL)
        workspace.flags = [*invocation.compile_flags, "-O2", "-Ishadow", "-Iinclude"]
        workspace.link_flags = [*invocation.link_flags, "-O2", "-shared", "-fPIC"]
        workspace.env = dict(invocation.env)
        return workspace

    return make

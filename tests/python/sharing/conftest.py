"""Machines that have nothing in common but a store, and a real S3 server on loopback."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from offloadkit import _core

REPOSITORY = Path(__file__).parents[3]
ACCESS_KEY, SECRET_KEY = "dummy-access-key", "dummy-secret-key"


class Machine:
    """A checkout, a home and a local cache of its own."""

    def __init__(self, top, store, compiler):
        self.top, self.checkout, self.compiler = top, top / "checkout", compiler
        self.env = {
            "HOME": str(top),
            "TMPDIR": str(top / "tmp"),
            "OFFLOADKIT_CACHE_DIR": str(top / "cache"),
            "OFFLOADKIT_SHARED_CACHE": str(store),
        }
        (top / "tmp").mkdir(parents=True)
        self.write("include/rate.hpp", "#define RATE 1\n")
        self.write("main.cpp", '#include "rate.hpp"\nint rate() { return RATE; }\n')

    def write(self, name, text):
        path = self.checkout / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def start(self, *argv):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(argv, cwd=self.checkout, env=os.environ | self.env, **pipes)

    def run(self, *argv, status=0):
        """Gives all that the command printed."""
        process = self.start(*argv)
        printed = "".join(process.communicate(timeout=300))
        assert process.returncode == status, printed
        return printed

    def statistics(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OFFLOADKIT_CACHE_DIR", self.env["OFFLOADKIT_CACHE_DIR"])
            return _core.cache_statistics()

    def compile(self, *flags, source="main.cpp"):
        """Requires the plain command's messages and object, and gives the number of stages run."""
        argv = [self.compiler, "-Ishadow", "-Iinclude", *flags, "-c", source, "-o", "main.o"]
        plain = self.run(*argv), (self.checkout / "main.o").read_bytes()
        (self.checkout / "main.o").unlink()
        before = self.statistics().stages_run
        assert (
            self.run("offloadkit-launch", *argv),
            (self.checkout / "main.o").read_bytes(),
        ) == plain
        return self.statistics().stages_run - before

    def make(self):
        """Builds a library of six sources under Make, and gives the warnings."""
        objects = [f"part{number}.o" for number in range(6)]
        for name in objects:
            self.write(name.replace(".o", ".cpp"), f"int {name[:-2]}() {{ return 1; }}\n")
        self.write(
            "Makefile", f"all.so: {' '.join(objects)}\n\t$(CXX) -shared -nostdlib $^ -o $@\n"
        )
        return self.run("make", "-sBj3", f"CXX=offloadkit-launch {self.compiler}").splitlines()

    def put_beside_launcher(self, script):
        """Has the launcher find this in place of `offloadkit`."""
        shutil.copy(shutil.which("offloadkit-launch"), self.top)
        self.write("../offloadkit", f"#!/bin/sh\n{script}\n").chmod(0o755)
        self.env["PATH"] = f"{self.top}:{os.environ['PATH']}"

    def carriers(self):
        return [path for path in (self.top / "tmp").glob("*/carriers/*") if path.is_socket()]


@pytest.fixture
def store(tmp_path):
    return tmp_path / "the store"


@pytest.fixture
def machines(tmp_path, store, clang):
    return [Machine(tmp_path / name, store, clang) for name in ("first", "the/second", "third")]


def wait_until(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, what
        time.sleep(0.05)


@pytest.fixture(name="wait_until")
def waiting():
    return wait_until


def s3_variables(port):
    """All that the SDK would otherwise look for elsewhere."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
        "OFFLOADKIT_SHARED_CACHE_OPTIONS": json.dumps({"endpoint_url": f"http://127.0.0.1:{port}"}),
    }


@pytest.fixture
def silent_server():
    """The variables for a server that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield s3_variables(server.getsockname()[1])


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """The variables for SeaweedFS, which has the bucket "cache"."""
    folder = tmp_path_factory.mktemp("s3")
    tool = [REPOSITORY / "ci/tool", "seaweedfs"]
    prefix = subprocess.check_output(tool, env=os.environ | {"PYTHON": sys.executable}, text=True)
    keys = {"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}
    identity = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    services = ("s3", "master", "volume", "filer")
    options = [f"-{service}.port{kind}" for service in services for kind in ("", ".grpc")]
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in options]
        ports = [each.getsockname()[1] for each in sockets]
    argv = [
        *(f"{prefix.strip()}/bin/weed", "server", "-s3", "-s3.config=s3.json", "-dir=."),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"),
        *("-master.volumeSizeLimitMB=16", "-volume.max=32", "-volume.minFreeSpace=0"),
        *("-master.peers=none", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        *(f"{option}={port}" for option, port in zip(options, ports, strict=True)),
    ]
    variables = s3_variables(ports[0])

    def listens():
        assert server.poll() is None, (folder / "log").read_text()
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", ports[0])) == 0

    with (folder / "log").open("w") as log:
        server = subprocess.Popen(argv, cwd=folder, stdout=log, stderr=log)
    try:
        wait_until(listens, "SeaweedFS did not start")
        script = "import s3fs; s = s3fs.S3FileSystem(); s.mkdir('cache'); s.pipe('cache/a', b'a')"
        subprocess.run([sys.executable, "-c", script], env=os.environ | variables, check=True)
        yield variables
    finally:
        server.kill()
        server.wait()
        for port in ports:
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()

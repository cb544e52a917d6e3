"""Workers that would give another result are refused by name, and get no secret."""

import contextlib
import re
import shutil
import socket
import threading
from pathlib import Path

import offloadkit


def refusals(text):
    return dict(re.findall(r"refused worker (\S+) \(tcp://127.0.0.1:\d+\): (.*)", text))


def test_each_kind_of_difference_is_named_and_no_usable_worker_is_an_error(
    faked, site, fake_compiler, tmp_path_factory
):
    workspace, other = faked(["a"]), tmp_path_factory.mktemp("other")
    (other / "empty").mkdir()
    (other / "changed").write_text("# changed\n")
    (other / "offloadkit.py").touch()
    linker = shutil.copy(fake_compiler, other / "linker")
    Path(linker).write_bytes(fake_compiler.read_bytes() + b"\0")
    package = Path(offloadkit.__file__).parent
    site.add("compiler", mounts={fake_compiler: linker})
    site.add("release", mounts={package / "py.typed": other / "changed"})
    site.add("bare", {"PYTHONPATH": str(other)})
    site.add("apart", mounts={workspace.folder: other / "empty"})
    site.add("stale", mounts={workspace.folder / "0/0.cpp": other / "changed"}).ready()

    client = workspace.start("build", *site.options, "--worker-wait", "5m")
    reasons = refusals("".join(client.stderr.readline() for _ in range(5)))
    assert reasons["compiler"] == f"the toolchain's {fake_compiler} differs there"
    assert re.fullmatch(r"it has offloadkit build \w+, and this is build \w+", reasons["release"])
    assert reasons["bare"].startswith("it has no offloadkit")
    assert reasons["apart"] == f"it does not share the folder {workspace.folder / 'build'}"
    assert reasons["stale"] == f"{workspace.folder / '0/0.cpp'} differs there"
    site.add("good")
    assert workspace.finish(client).returncode == 0

    site.processes["good"].kill()
    done = workspace.offloadkit("build", *site.options, "--worker-wait", "1s")
    assert done.returncode == 2
    assert "no usable worker in 1 s" in done.stderr
    assert re.search(r"^  stale \(tcp", done.stderr, re.MULTILINE)


def test_of_workers_that_join_late_the_unfit_is_refused_and_the_fit_gets_a_shard(
    faked, site, fake_compiler, tmp_path
):
    first, second = tmp_path / "first", tmp_path / "second"
    padding = [f"filler {number}" for number in range(8)]
    workspace = faked([f"touch {first}\nawait {second}", *padding], [f"touch {second}", *padding])
    client = workspace.start("build", *site.add("early").options, "--time-limit", "5m")
    site.eventually(first.exists)
    site.add("late", mounts={fake_compiler: shutil.which("true")})
    assert refusals(client.stderr.readline()).keys() == {"late"}
    assert not second.exists()
    site.add("later")
    assert workspace.finish(client).returncode == 0


def test_a_worker_that_read_another_header_is_refused_and_its_shard_is_redone(
    faked, site, tmp_path_factory
):
    other = tmp_path_factory.mktemp("other")
    (other / "ours.h").write_text("ours\n")
    (other / "theirs.h").write_text("theirs\n")
    workspace = faked([f"include {other / 'ours.h'}"])
    site.add("odd", mounts={other / "ours.h": other / "theirs.h"})
    client = workspace.start("build", *site.options, "--worker-wait", "5m")
    assert refusals(client.stderr.readline()) == {"odd": f"{other / 'ours.h'} differs there"}
    site.add("good")
    assert workspace.finish(client).returncode == 0
    (library,) = workspace.folder.glob("build/*/liba.so")
    assert b"\nours\n" in library.read_bytes()


def test_a_header_that_is_saved_during_the_build_is_no_fault_of_the_worker(faked, pair, tmp_path):
    gate = tmp_path / "gate"
    workspace = faked(["include a.h"], more="project.shared_library('b', sources=['b.cpp'])")
    workspace.write({"a.h": "before", "b.cpp": f"await {gate}\n"})
    client = workspace.start("build", *pair.options, "-j", "2")
    while "link liba.so" not in (line := client.stdout.readline()):
        assert line
    workspace.write({"a.h": "after"})
    gate.touch()
    done = workspace.finish(client)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_variable_that_a_wrapper_reads_has_to_be_named(faked, pair, fake_compiler, tmp_path):
    wrapper = tmp_path / "clang++"
    wrapper.write_text(f'#!/bin/sh\nexec {fake_compiler} $SITE_FLAGS "$@"\n')
    wrapper.chmod(0o755)
    workspace, env = faked(["a"], compiler=wrapper), {"SITE_FLAGS": "-O3"}
    client = workspace.start("build", *pair.options, "--worker-wait", "5m", env=env)
    (reason,) = refusals(client.stderr.readline()).values()
    assert reason.endswith("add --worker-env SITE_FLAGS")
    client.kill()
    workspace.finish(client)
    workspace.build(*pair.options, "--worker-env", "SITE_FLAGS", env=env)
    assert "compile" not in workspace.build(env=env).text


@contextlib.contextmanager
def tapped(address):
    """Gives another address for a scheduler, and the bytes that clients send to it."""
    sent = bytearray()

    def copy(source, sink, tap):
        with contextlib.suppress(OSError), source:
            while data := source.recv(1 << 16):
                tap += data
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def serve():
        with contextlib.suppress(OSError):
            while True:
                near, _ = server.accept()
                far = socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])))
                for ends in (near, far, sent), (far, near, bytearray()):
                    threading.Thread(target=copy, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{server.getsockname()[1]}", sent


def test_only_variables_that_steer_tools_leave_the_client(faked, pair, toolchain):
    workspace = faked(["a"])
    workspace.write({"t/a.test": "RUN: true\n"})
    kept = ("AWS_SECRET_ACCESS_KEY", "INTEL_API_TOKEN", "SSH_AUTH_SOCK", "OFFLOADKIT_PASSWORD")
    env = dict.fromkeys(kept, "hush-hush") | {"CPATH": "/steering"}
    for command in ["build"], ["test", "t", "--toolchain", toolchain.compiler]:
        with tapped(pair.address) as (address, sent):
            done = workspace.offloadkit(*command, "--scheduler", address, env=env)
        assert done.returncode == 0, done.stderr
        assert b"/steering" in sent
        assert b"hush-hush" not in sent

"""Workers, clients and schedulers that die or are stopped."""

import signal
import socket

import psutil
import pytest


def are_gone(processes):
    return not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in processes)


def test_a_killed_workers_shard_goes_on_where_it_stopped(faked, site, tmp_path):
    done, stuck, gate = tmp_path / "done", tmp_path / "stuck", tmp_path / "gate"
    workspace = faked([f"log {done}", f"begin-output\ntouch {stuck}\nawait {gate}"])
    site.add("doomed")
    client = workspace.start("build", *site.options, "--no-cache", "-j", "2")
    assert "compile 0/0.cpp" in client.stdout.readline()
    site.eventually(stuck.exists)
    compilers = site.eventually(site.compilers)
    site.processes["doomed"].kill()
    assert "lost worker doomed" in client.stderr.readline()
    assert are_gone(compilers)
    gate.touch()
    site.add("heir")

    finished = workspace.finish(client)
    assert finished.returncode == 0
    assert "3 stages run" in finished.stdout
    assert done.read_text() == "start\nend\n"
    (cell,) = workspace.folder.glob("build/*/liba.so")
    assert b"half" not in cell.read_bytes()
    assert len((cell.parent / "records.jsonl").read_text().splitlines()) == 3
    assert "compile" not in workspace.build("--no-cache").text


def test_ctrl_c_returns_once_the_remote_compilers_are_gone_and_keeps_their_work(
    faked, pair, tmp_path
):
    gate = tmp_path / "gate"
    workspace = faked(["quick", f"await {gate}"], [f"await {gate}\nother"])
    client = workspace.start("build", *pair.options, "--no-cache", "--workers", 2, "-j", 3)
    assert "compile 0/0.cpp" in client.stdout.readline()
    pair.eventually(lambda: len(pair.compilers()) == 2)
    compilers = pair.compilers()
    assert pair.listening_hosts(psutil.Process(client.pid)) == set()
    assert pair.listening_hosts(*pair.processes.values()) == {"127.0.0.1"}
    client.send_signal(signal.SIGINT)
    done = workspace.finish(client)
    assert are_gone(compilers)
    assert (done.returncode, done.stderr) == (130, "offloadkit: interrupted\n")
    gate.touch()
    assert "0/0.cpp" not in workspace.build("--no-cache").text


def test_the_compilers_of_a_killed_client_stop(faked, pair, tmp_path):
    workspace = faked([f"await {tmp_path / 'never'}"])
    client = workspace.start("build", *pair.options)
    compilers = pair.eventually(pair.compilers)
    client.kill()
    workspace.finish(client)
    pair.eventually(lambda: are_gone(compilers))


@pytest.mark.long
def test_a_scheduler_that_dies_is_an_error(faked, site, tmp_path):
    workspace = faked([f"await {tmp_path / 'never'}"])
    client = workspace.start("build", *site.add("orphan").options)
    compilers = site.eventually(site.compilers)
    site.processes["scheduler"].kill()
    done = workspace.finish(client, patience=120)
    assert done.returncode == 2
    assert f"the scheduler at {site.address} is gone" in done.stderr
    assert "Traceback" not in done.stderr
    assert are_gone(compilers)


@pytest.mark.long
def test_work_that_kills_whoever_does_it_is_given_up(workspace, pair):
    workspace.write({"t/a.test": "RUN: sh -c 'kill -9 $PPID'\n"})
    done = workspace.offloadkit("test", "t", "--targets", "nvptx", "--build-only", *pair.options)
    assert done.returncode == 2
    assert "4 times on t/a.test [nvptx" in done.stderr


def test_a_server_that_is_no_scheduler_is_an_error(faked):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        done = faked(["a"]).offloadkit("build", "--scheduler", address, "--worker-wait", "1s")
    assert done.returncode == 2
    assert done.stderr.startswith(f"offloadkit: error: cannot reach a Dask scheduler at {address}")
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--scheduler", " "], "--scheduler is empty"),
        (["--scheduler", "udp://127.0.0.1:1"], "cannot reach a Dask scheduler"),
        (["--scheduler", "missing/scheduler.json"], "there is no scheduler file"),
        (["--scheduler", "offloadfile.py"], "is no scheduler file"),
        (["--workers", "2"], "add --scheduler"),
    ],
)
def test_a_wrong_option_is_explained(faked, options, cause):
    done = faked(["a"]).offloadkit("build", *options)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr

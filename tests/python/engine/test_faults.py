"""Whatever goes wrong in one build, the next one is right."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time

import pytest

from offloadkit import _core


def cache_files(cache):
    return sorted(path for path in cache.rglob("*") if path.is_file())


def test_sigkill_at_any_moment(project):
    project.sources = [f"part{number}.cpp" for number in range(3)]
    moments = random.Random(1)
    for turn in range(8):
        for number, source in enumerate(project.sources):
            project.write(source, f"int part{number}() {{ return {turn}; }}\n")
        started = []
        build = project.start_build()
        while build.poll() is None and len(started) < 2:
            started = project.processes()
        time.sleep(moments.uniform(0, 0.3))
        build.kill()
        build.wait()
        project.await_no_process()
        for litter in (project.root / "first-folder").glob("*.tmp"):
            litter.unlink()
        project.check()


def test_a_killed_build_leaves_no_child_lock_or_temporary_file(fake, tmp_path):
    fake.write("main.cpp", "begin-output\ntouch begun\nawait go\n")
    build = fake.start_build()
    fake.await_file("begun")
    build.kill()
    build.wait()
    fake.await_no_process()
    fake.write("go", "")
    fake.check()
    assert list((tmp_path / "tmp").glob("*/tmp-*")) == []


def test_interrupt_leaves_no_child_and_no_half_output(fake):
    fake.write("main.cpp", "begin-output\ntouch begun\nawait go\n")
    build = fake.start_build()
    fake.await_file("begun")
    build.send_signal(signal.SIGINT)
    assert build.wait() == 130
    assert fake.processes() == []
    assert fake.files() == {}
    fake.write("go", "")
    fake.check()


def test_interrupted_launcher_leaves_no_child_and_no_half_output(fake):
    fake.write("main.cpp", "begin-output\ntouch begun\nawait go\n")
    launcher = subprocess.Popen(
        ["offloadkit-launch", fake.compiler, "-c", "main.cpp", "-o", "main.o"],
        cwd=fake.root,
    )
    fake.await_file("begun")
    launcher.send_signal(signal.SIGINT)
    assert launcher.wait() == 130
    assert fake.processes() == []
    assert not (fake.root / "main.o").exists()


def test_a_twin_takes_over_from_a_dead_process(fake):
    fake.write("main.cpp", "log log\ntouch begun\nawait go\n")
    first = fake.start_build()
    fake.await_file("begun")
    second = fake.start_build("second-folder")
    first.kill()
    first.wait()
    while (fake.root / "log").read_text().count("start") < 2:
        assert second.poll() is None
    fake.write("go", "")
    assert second.wait() == 0


def test_many_processes_on_one_cache_run_a_stage_once(fake):
    fake.write("main.cpp", "log log\nnap 0.3\n")
    builds = [fake.start_build(f"folder-{number}") for number in range(6)]
    assert [build.wait() for build in builds] == [0] * 6
    assert (fake.root / "log").read_text() == "start\nend\n"
    assert len({fake.files(f"folder-{number}")["library.so"] for number in range(6)}) == 1


def test_two_builds_in_one_folder(project):
    builds = []
    for level in ("-O0", "-O2", "-O1"):
        project.flags = ["-Iinclude", level]
        builds.append(project.start_build())
    assert [build.wait() for build in builds] == [0, 0, 0]
    project.check()


@pytest.mark.parametrize("damage", ["truncate", "flip", "empty", "delete", "swap"])
def test_damage_to_each_file_of_the_cache(fake, own_cache, damage):
    fake.build()
    files = cache_files(own_cache)
    assert len(files) > 8
    for number, path in enumerate(files):
        content = path.read_bytes()
        if damage == "delete":
            path.unlink()
        elif damage == "swap":
            others = [other for other in files if other.suffix == path.suffix and other.exists()]
            path.write_bytes(others[number % len(others)].read_bytes())
        elif damage == "flip" and content:
            middle = len(content) // 2
            path.write_bytes(
                content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]
            )
        else:
            path.write_bytes(content[: len(content) // 2 if damage == "truncate" else 0])
        fake.check(f"folder-{number}")


def test_a_damaged_cache_mends_itself(fake, own_cache):
    fake.build()
    for path in cache_files(own_cache):
        path.write_bytes(b"x" * path.stat().st_size)
    assert fake.stages_run("second-folder") == ["host-compile", "host-link"]
    assert fake.stages_run("third-folder") == []


def test_damaged_receipts(fake):
    fake.build()
    receipts = fake.root / "first-folder/.offloadkit-receipts"
    receipts.write_bytes(receipts.read_bytes()[:-9])
    fake.write("main.cpp", "other\n")
    fake.check()


def test_eviction_during_builds(fake):
    fake.sources = [f"part{number}.cpp" for number in range(40)]
    for source in fake.sources:
        fake.write(source, f"{source}\n")
    fake.build()
    builds = [fake.start_build(f"folder-{number}") for number in range(3)]
    while any(build.poll() is None for build in builds):
        _core.prune_cache(random.choice([0, 200_000]))
        time.sleep(0.02)
    assert [build.returncode for build in builds] == [0, 0, 0]
    assert all(fake.files(f"folder-{number}") == fake.files() for number in range(3))


def in_private_mounts(workspace, setup):
    """Builds through the launcher after `setup`, whose mounts nobody else sees."""
    commands = " && ".join(
        "offloadkit-launch " + " ".join(argv) for argv, _, _ in workspace.commands("first-folder")
    )
    (workspace.root / "first-folder").mkdir(exist_ok=True)
    script = f"set -e; {setup}; echo mounted; {commands}"
    argv = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]
    done = subprocess.run(argv, cwd=workspace.root, capture_output=True, text=True)
    assert done.stdout == "mounted\n", done.stderr
    return done


def test_read_only_cache(fake, own_cache):
    fake.write("main.cpp", "log log\n")
    fake.build("second-folder")
    read_only = f"mount --bind -o ro {own_cache} {own_cache}"
    assert in_private_mounts(fake, read_only).returncode == 0
    assert (fake.root / "log").read_text() == "start\nend\n"
    fake.write("main.cpp", "edited\n")
    assert in_private_mounts(fake, read_only).returncode == 0
    assert fake.files()["library.so"] == b"edited\n"


def test_full_disk_under_the_cache(fake, own_cache):
    own_cache.mkdir()
    fake.write("main.cpp", "x" * 100_000)
    assert in_private_mounts(fake, f"mount -t tmpfs -o size=32k none {own_cache}").returncode == 0
    assert fake.files()["library.so"] == b"x" * 100_000


def test_full_disk_under_the_outputs_is_not_remembered(project):
    project.write("main.cpp", "char big[100000] = {1};\n")
    failed = in_private_mounts(project, "mount -t tmpfs -o size=32k none first-folder")
    assert failed.returncode != 0
    assert all(record.ok for record in project.check())


def test_limit_on_file_size(project):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    project.start_build(preexec_fn=limit).wait()
    assert all(record.ok for record in project.check())


def test_a_cache_folder_that_is_a_file(fake, own_cache):
    own_cache.write_text("mine")
    fake.check()
    assert own_cache.read_text() == "mine"


def test_changing_an_output_changes_neither_the_cache_nor_the_next_build(project):
    project.flags += ["-g"]
    project.build()
    project.build("second-folder")
    for folder in ("first-folder", "second-folder"):
        with (project.root / folder / "library.so").open("r+b") as library:
            library.write(b"stripped")
    for folder in ("first-folder", "third-folder"):
        assert [record.stages_run for record in project.check(folder)] == [0, 0]


def test_a_failure_leaves_no_older_output(project):
    project.build()
    project.write("main.cpp", "broken")
    project.check()
    assert project.files() == {}


@pytest.mark.parametrize(
    "orders",
    [
        "die 11",
        "die 9",
        "exit 137",
        "say ptxas fatal   : Memory allocation failure\nexit 255",
        "say error: No space left on device\nexit 1",
    ],
)
def test_a_failure_of_the_machine_is_not_reused(fake, orders):
    fake.write("main.cpp", orders + "\n")
    assert not fake.build()[0].ok
    assert fake.stages_run() == fake.stages_run("second-folder") == ["host-compile"]


def test_a_failure_of_the_inputs_is_reused(fake):
    fake.write("main.cpp", "say error: wrong\nexit 1\n")
    fake.check()
    assert [record and record.stages_run for record in fake.check("second-folder")] == [0, None]


def test_the_cache_keeps_to_its_limit_and_evicts_the_least_recently_used(fake, monkeypatch):
    monkeypatch.setenv("OFFLOADKIT_CACHE_SIZE", "1M")

    def runs(letter):
        fake.write("main.cpp", letter * 150_000)
        shutil.rmtree(fake.root / "first-folder", ignore_errors=True)
        time.sleep(0.02)
        return bool(fake.stages_run())

    assert runs("a")
    for letter in "bcdefghi":
        assert runs(letter)
        assert not runs("a")
        assert _core.cache_statistics().size <= 1 << 20
    assert runs("b")


def test_clearing_deletes_only_what_the_cache_made(fake, own_cache):
    fake.build()
    mine = [own_cache / "notes.txt", next(own_cache.glob("*/?")) / "notes.txt"]
    for path in mine:
        path.write_text("mine")
    _core.prune_cache(0)
    assert _core.cache_statistics().files == 0
    assert [path.read_text() for path in mine] == ["mine", "mine"]


def test_only_the_user_can_read_the_cache(fake, own_cache):
    fake.build()
    assert [path.stat().st_mode & 0o077 for path in own_cache.iterdir()] == [0]


def test_outputs_follow_the_umask(project):
    project.build()
    before = os.umask(0o027)
    try:
        project.build("second-folder")
    finally:
        os.umask(before)
    modes = {path.name: path.stat().st_mode & 0o777 for path in project.root.glob("second*/[!.]*")}
    assert modes == {"main.o": 0o640, "library.so": 0o750}

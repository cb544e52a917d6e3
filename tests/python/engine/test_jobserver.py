"""The launcher runs as many stages at once as the build tool's jobserver allows."""

import itertools
import os
import subprocess

import pytest

# Each of the two sources is a stage, and the second can end only beside the first.
TOGETHER = {"a.cpp": "touch a\nawait b\n", "b.cpp": "touch b\nawait a\n"}


def most_at_once(workspace):
    steps = (1 if line == "start" else -1 for line in (workspace.root / "log").read_text().split())
    return max(itertools.accumulate(steps))


def write_commands(fake, count):
    """Each command compiles two sources and links them."""
    for name in range(2 * count):
        fake.write(f"{name}.cpp", f"log log\nnap 0.15\nsay {name}\n")
    return [
        f"offloadkit-launch {fake.compiler} {2 * n}.cpp {2 * n + 1}.cpp -o app{n}"
        for n in range(count)
    ]


def write_makefile(fake, commands, prefix):
    rules = "".join(f"job{n}:\n\t{prefix}{command}\n" for n, command in enumerate(commands))
    fake.write("Makefile", f"all: {' '.join(f'job{n}' for n in range(len(commands)))}\n{rules}")


def run(fake, *argv, **variables):
    environment = os.environ | {"OFFLOADKIT_JOBS": "8", "OFFLOADKIT_TIME_LIMIT": "60"} | variables
    done = subprocess.run(argv, cwd=fake.root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    # Make counts its tokens at the end.
    assert "jobserver" not in done.stderr


@pytest.fixture(params=["make-fifo", "make-pipe"])
def make(request, prefix_of):
    return prefix_of(request.param) / "bin/make"


@pytest.mark.parametrize("prefix", ["", "+"], ids=["plain recipe", "recursive recipe"])
def test_a_command_takes_the_tokens_that_make_has_to_spare(fake, make, prefix):
    for name, text in TOGETHER.items():
        fake.write(name, text)
    write_makefile(fake, [f"offloadkit-launch {fake.compiler} a.cpp b.cpp -o app"], prefix)
    run(fake, make, "-j2")
    assert (fake.root / "app").exists()


@pytest.mark.parametrize("jobs", [1, 3])
def test_commands_stay_within_the_jobs_of_make(fake, make, jobs):
    write_makefile(fake, write_commands(fake, 3), "")
    run(fake, make, f"-j{jobs}")
    assert most_at_once(fake) <= jobs


def test_commands_share_the_pool_of_ninja_and_give_its_tokens_back(fake, prefix_of):
    rules = (
        f"rule r{n}\n  command = {command}\nbuild app{n}: r{n}\n"
        for n, command in enumerate(write_commands(fake, 4))
    )
    fake.write("build.ninja", "".join(rules))
    os.mkfifo(fake.root / "pool")
    with open(fake.root / "pool", "r+b", buffering=0) as pool:  # noqa: PTH123
        pool.write(b"xy")
        ninja = prefix_of("make-fifo") / "bin/ninja"
        run(fake, ninja, MAKEFLAGS=f"-j3 --jobserver-auth=fifo:{fake.root}/pool")
        os.set_blocking(pool.fileno(), False)
        assert sorted(pool.read(9)) == [*b"xy"]
    assert most_at_once(fake) <= 3


@pytest.mark.parametrize("address", ["fifo:absent", "fifo:0.cpp", "98,99", "0,1", "-2,-2", ""])
def test_a_jobserver_out_of_reach_leaves_one_place(fake, address):
    (command,) = write_commands(fake, 1)
    run(fake, *command.split(), MAKEFLAGS=f" -j4 --jobserver-auth={address}")
    assert most_at_once(fake) == 1

"""Fixtures that every test may use. A compiler that is missing fails the test."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from offloadkit.toolchains import find_toolchain

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """One stage cache for the whole run, xdist's workers included, and never the user's own."""
    run_folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        run_folder = run_folder.parent
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OFFLOADKIT_CACHE_DIR", str(run_folder / "cache"))
        for name in [name for name in os.environ if name.startswith("OFFLOADKIT_SHARED_CACHE")]:
            patch.delenv(name)
        yield run_folder / "cache"


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell's background jobs ignore Ctrl-C, and so would every program that the tests start."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def off_github():
    """The failures that tests provoke are not for the page of the job that runs them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("GITHUB_ACTIONS", raising=False)
        yield


@pytest.fixture(scope="session")
def toolchain(shared_cache):
    """The default SYCL toolchain."""
    return find_toolchain(None)


@pytest.fixture(scope="session")
def prefix_of():
    """Gives the folder of a tool that ci/tool names. The first use installs it."""

    def prefix(name):
        environment = {**os.environ, "PYTHON": sys.executable}
        said = subprocess.check_output([REPOSITORY / "ci/tool", name], env=environment, text=True)
        return Path(said.strip())

    return prefix


@pytest.fixture(scope="session")
def clang(prefix_of):
    """Upstream clang++ 22, with lld beside it."""
    return prefix_of("clang") / "bin/clang++"


@pytest.fixture(scope="session")
def fake_compiler(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fake")
    source = REPOSITORY / "tests/fake_compiler/clang.cpp"
    subprocess.run(["c++", "-std=c++17", source, "-o", folder / "clang++"], check=True)
    (folder / "ld").symlink_to("clang++")
    return folder / "clang++"


@pytest.fixture(scope="session")
def bare_gpu():
    """Flags with which CUDA and HIP compile without their headers."""
    return ["-nogpuinc", "-include", str(Path(__file__).with_name("bare_gpu.hpp"))]

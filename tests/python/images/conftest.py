"""Real binaries, built once. Their sources include no header, which keeps that quick."""

import functools
import os
import subprocess
import sys

import pytest

from offloadkit.toolchains import parse_target
from offloadkit.toolchains.nvidia import CUDA

SYCL_SOURCE = """
template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }

class Triple;
class Shuffle;

void run(int *values) {
  launch<Triple>([=] { values[values[0]] *= 3; });
  launch<Shuffle>([=] {
    volatile int table[64];
    table[values[0]] = 1;
    values[1] = table[values[2]];
  });
}

int main() {}
"""

CUDA_SOURCE = """
struct dim3 { unsigned x, y, z; };
extern "C" int cudaConfigureCall(...);
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

extern "C" __attribute__((global)) void shuffle(int *values) {
  volatile int table[64];
  table[values[0]] = 1;
  values[1] = table[values[2]];
}

extern "C" __attribute__((global)) void share(int *values) {
  __attribute__((shared)) volatile int tile[64];
  tile[values[0]] = 1;
  values[1] = tile[values[2]];
}
"""


@pytest.fixture(scope="session")
def sycl(toolchain, tmp_path_factory):
    """Builds for targets such as "nvptx amdgcn". `source` is text, or an object to link."""

    @functools.cache
    def build(targets, *flags, driver="old", source=SYCL_SOURCE):
        folder = tmp_path_factory.mktemp("sycl")
        if isinstance(source, str):
            (folder / "kernels.cpp").write_text(source)
            source = "kernels.cpp"
        invocation = toolchain.invocation([*map(parse_target, targets.split())], driver)
        output = folder / ("kernels.o" if "-c" in flags else "kernels")
        command = [toolchain.compiler, *invocation.link_flags, "-O2", *flags, source, "-o", output]
        subprocess.run(command, cwd=folder, env={**os.environ, **invocation.env}, check=True)
        return output

    return build


@pytest.fixture(scope="session")
def cuda_toolkit():
    return CUDA.named() or CUDA.installed()


@pytest.fixture(scope="session")
def clang_object(clang, toolchain, cuda_toolkit, tmp_path_factory):
    """Compiles two kernels as "cuda" or "hip"."""
    # HIP needs clang-offload-bundler, which the SYCL toolchain has beside its archiver.
    environment = {**os.environ, "PATH": f"{os.environ['PATH']}:{toolchain.archiver.parent}"}

    @functools.cache
    def build(language, *flags):
        folder = tmp_path_factory.mktemp(language)
        (folder / "kernels.cu").write_text(CUDA_SOURCE)
        bare = ["-nogpuinc", "-nogpulib", f"--cuda-path={cuda_toolkit}"]
        command = [clang, "-x", language, "-O2", "-c", *bare, *flags, "kernels.cu"]
        subprocess.run([*command, "-o", "kernels.o"], cwd=folder, env=environment, check=True)
        return folder / "kernels.o"

    return build


@pytest.fixture
def command(tmp_path):
    """Runs the command line in the test's folder."""

    def run(*words):
        argv = [sys.executable, "-m", "offloadkit", *words]
        return subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)

    return run

"""Fifty long kernels, one image each, so that most of the time goes into linking ahead of time."""

import tempfile
from pathlib import Path

from contenders import Race

FILES, KERNELS = 2, 25
CONFIG = """from offloadkit import Matrix, Project
project = Project(Matrix(), flags=["-fsycl-device-code-split=per_kernel"])
project.executable("solver", sources=["*.cpp"])
"""
# A few steps of an integrator for a chain of oscillators, unrolled.
KERNEL = """
void step{number}(sycl::queue &queue, float *state) {{
  queue.parallel_for<class Step{number}>(sycl::nd_range<1>(4096, 64), [=](sycl::nd_item<1> item) {{
    float *own = state + 16 * item.get_global_id(0), x[16];
    for (int i = 0; i < 16; ++i) x[i] = own[i];
#pragma unroll
    for (int turn = 0; turn < 2; ++turn)
#pragma unroll
      for (int i = 0; i < 16; ++i)
        x[i] += 0.{number}1f * sycl::sin(x[(i + 1) % 16] - x[i]) /
                (turn + sycl::exp(x[(i + 5) % 16]));
    for (int i = 0; i < 16; ++i) own[i] = x[i];
  }});
}}
"""
MAIN = """#include <sycl/sycl.hpp>
#include <cstdio>
void step0(sycl::queue &queue, float *state);
int main() {
  sycl::queue queue;
  step0(queue, sycl::malloc_shared<float>(65536, queue));
  std::puts("done");
}
"""

with tempfile.TemporaryDirectory() as name:
    project = Path(name, "project")
    project.mkdir()
    (project / "offloadfile.py").write_text(CONFIG)
    (project / "main.cpp").write_text(MAIN)
    for file in range(FILES):
        kernels = (KERNEL.format(number=file * KERNELS + kernel) for kernel in range(KERNELS))
        (project / f"steps{file}.cpp").write_text("#include <sycl/sycl.hpp>\n" + "".join(kernels))

    race = Race(project, Path(name))
    race.ours.build()
    # The edit makes the peers link in any case.
    for peer in race.peers:
        peer.build("objects")

    race.edit("main.cpp", '"done"', '"finished"')
    race.measure("Host code edited, mostly AOT linking")
    race.edit("steps0.cpp", "0.121f", "0.12125f")
    race.measure("One kernel edited among 50")

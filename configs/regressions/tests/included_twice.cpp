// reverse.cpp is included here and also compiled on its own, so its kernel reaches the link twice.
// Annotated twice, it once crashed the pass that gives NVIDIA kernels their local memory.
//
// RUN: %{build} %S/Inputs/reverse.cpp -o %t.out
// RUN: %{run} %t.out
// RUN: %{show:linked-ir} %S/Inputs/reverse.cpp > %t.ll
// RUN: %{offloadkit} lint %t.ll
#include "Inputs/reverse.cpp"

int main() {
  sycl::queue queue;
  unsigned *values = sycl::malloc_shared<unsigned>(8, queue);
  for (unsigned i = 0; i < 8; ++i)
    values[i] = i;
  reverse(queue, values, 8);
  queue.wait();
  return values[0] == 7 ? 0 : 1;
}

// The device link has to supply __assert_fail. The new driver leaves it out for NVIDIA.
//
// XFAIL: target-nvidia && new-offload-model
// XFAIL-KIND: undefined-symbol
//
// RUN: %{build} -o %t.out
// RUN: %{run} %t.out
#include <cassert>
#include <sycl/sycl.hpp>

int main() {
  sycl::queue queue;
  int *value = sycl::malloc_shared<int>(1, queue);
  *value = 42;
  const auto halve = [=] {
    assert(*value % 2 == 0);
    *value /= 2;
  };
  queue.single_task<class Halve>(halve).wait();
  assert(*value == 21);
  sycl::free(value, queue);
}

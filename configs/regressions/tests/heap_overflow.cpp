// The last work-item writes past the allocation, which device AddressSanitizer has to report.
//
// REQUIRES: target-spir
//
// RUN: %{build} -Xarch_device -fsanitize=address %debug_option -o %t.out
// RUN: %{run} not --crash %t.out 2>&1 | FileCheck %s
#include <sycl/sycl.hpp>

int main() {
  sycl::queue queue;
  constexpr std::size_t size = 100;
  int *values = sycl::malloc_host<int>(size, queue);
  // CHECK: ERROR: DeviceSanitizer: out-of-bounds-access
  // CHECK: WRITE of size 4
  // CHECK: heap_overflow.cpp:[[@LINE+1]]
  queue.parallel_for<class Fill>(size + 1, [=](sycl::id<1> i) { values[i] = 1; }).wait();
  sycl::free(values, queue);
}

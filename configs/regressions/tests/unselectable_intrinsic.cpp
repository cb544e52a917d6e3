// gfx900 has no packed dot product, so its back end aborts while the device code is linked.
//
// XFAIL: arch-gfx900
// XFAIL-KIND: fatal-error
//
// RUN: %{show:images} | FileCheck %s
// CHECK: kernel {{.*}}Dot
#include <sycl/sycl.hpp>

#if defined(__SYCL_DEVICE_ONLY__) && defined(__AMDGCN__)
extern "C" SYCL_EXTERNAL int packed_dot(int, int, int, bool) __asm("llvm.amdgcn.sdot4");
#else
inline int packed_dot(int a, int b, int sum, bool) { return a * b + sum; }
#endif

void dot(sycl::queue &queue, int *values) {
  queue.parallel_for<class Dot>(
      64, [=](sycl::id<1> i) { values[i] = packed_dot(values[i], values[i + 64], 1, false); });
}

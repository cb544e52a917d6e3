// Nothing defines weight(). NVIDIA and AMD links fail; Intel links succeed and the kernel cannot
// run.
#include <sycl/sycl.hpp>

SYCL_EXTERNAL int weight(int);

void weigh(sycl::queue &queue, int *values) {
  queue.parallel_for<class Weigh>(64, [=](sycl::id<1> i) { values[i] = weight(values[i]); });
}

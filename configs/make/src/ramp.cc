#include <sycl/sycl.hpp>

#include "ramp.hpp"

int end_of_ramp(int count, int step) {
  sycl::queue queue;
  int *values = sycl::malloc_shared<int>(count, queue);
  queue.parallel_for(count, [=](sycl::id<1> i) { values[i] = step * static_cast<int>(i); }).wait();
  const int last = values[count - 1];
  sycl::free(values, queue);
  return last;
}

// The last work-item writes past the allocation. Built with device AddressSanitizer, the run
// reports it.
#include <sycl/sycl.hpp>

int main() {
  sycl::queue queue;
  constexpr std::size_t size = 100;
  int *values = sycl::malloc_host<int>(size, queue);
  queue.parallel_for<class Fill>(size + 1, [=](sycl::id<1> i) { values[i] = 1; }).wait();
  sycl::free(values, queue);
}

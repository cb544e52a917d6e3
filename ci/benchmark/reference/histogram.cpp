#include "pipeline.hpp"

void histogram(sycl::queue &queue, Image image, int *bins) {
  using Counter = sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>;
  queue
      .parallel_for<class Histogram>(
          image.width * image.height,
          [=](sycl::id<1> i) { Counter(bins[static_cast<int>(image.pixels[i] * 15)]) += 1; })
      .wait();
}

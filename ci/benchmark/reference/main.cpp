#include "pipeline.hpp"

#include <cstdio>

int main() {
  constexpr int side = 64;
  sycl::queue queue;
  const auto image = [&] {
    return Image{sycl::malloc_shared<float>(side * side, queue), side, side};
  };
  const Image first = image(), second = image(), product = image();
  int *bins = sycl::malloc_shared<int>(16, queue);
  queue.fill(first.pixels, 0.25f, side * side).wait();
  queue.fill(bins, 0, 16).wait();
  adjust(queue, first, 0.5f);
  blur(queue, first, second);
  histogram(queue, second, bins);
  multiply(queue, first, second, product);
  std::printf("%g %d\n", total(queue, product), bins[11]);
}

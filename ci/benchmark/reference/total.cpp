#include "pipeline.hpp"

#include <numeric>

float total(sycl::queue &queue, Image image) {
  float *rows = sycl::malloc_shared<float>(image.height, queue);
  const sycl::nd_range<1> groups(image.width * image.height, image.width);
  queue
      .parallel_for<class Total>(groups,
                                 [=](sycl::nd_item<1> item) {
                                   const float own = image.pixels[item.get_global_id(0)];
                                   rows[item.get_group(0)] = sycl::reduce_over_group(
                                       item.get_group(), own, sycl::plus<>());
                                 })
      .wait();
  const float sum = std::accumulate(rows, rows + image.height, 0.0f);
  sycl::free(rows, queue);
  return sum;
}

#include "pipeline.hpp"

void adjust(sycl::queue &queue, Image image, float gain) {
  queue
      .parallel_for<class Adjust>(image.width * image.height,
                                  [=](sycl::id<1> i) {
                                    image.pixels[i] = sycl::clamp(
                                        sycl::sqrt(image.pixels[i]) * gain + 0.5f, 0.0f, 1.0f);
                                  })
      .wait();
}

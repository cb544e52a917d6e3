#include "pipeline.hpp"

void blur(sycl::queue &queue, Image from, Image to) {
  queue
      .parallel_for<class Blur>(
          sycl::range<2>(from.height, from.width),
          [=](sycl::id<2> at) {
            float sum = 0;
            for (int down = -2; down <= 2; ++down)
              for (int across = -2; across <= 2; ++across) {
                const int row = sycl::clamp(static_cast<int>(at[0]) + down, 0, from.height - 1);
                const int column = sycl::clamp(static_cast<int>(at[1]) + across, 0, from.width - 1);
                sum += from.pixels[row * from.width + column];
              }
            to.pixels[at[0] * to.width + at[1]] = sum / 25;
          })
      .wait();
}

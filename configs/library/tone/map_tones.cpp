#include <sycl/sycl.hpp>

#include "amplify.hpp"
#include "curves.hpp"
#include "tone.hpp"

class MapTones;

void map_tones(float *pixels, int count) {
  sycl::queue queue;
  float *values = sycl::malloc_device<float>(count, queue);
  queue.copy(pixels, values, count).wait();
  queue
      .parallel_for<MapTones>(count,
                              [=](sycl::id<1> i) { values[i] = smoothstep(amplify(values[i])); })
      .wait();
  queue.copy(values, pixels, count).wait();
  sycl::free(values, queue);
}

// A macro before the includes changes what they declare: without it, vec has no swizzle xy().
#define SYCL_SIMPLE_SWIZZLES
#include "kernels.hpp"

void apply_switch(sycl::queue &queue, int *value) {
  queue
      .single_task([=] {
        sycl::int4 parts{300000, 4000000, 0, 0};
        const sycl::int2 pair = parts.xy();
        *value += pair.x() + pair.y();
      })
      .wait();
}

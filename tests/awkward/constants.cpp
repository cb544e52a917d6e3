// A device_global, and a specialization constant with the same internal name as main.cpp's.
#include "kernels.hpp"

static constexpr sycl::specialization_id<int> offset{1000};
static sycl::ext::oneapi::experimental::device_global<int> bonus;

void apply_constants(sycl::queue &queue, int *value) {
  const int given = 20000;
  queue.copy(&given, bonus).wait();
  queue
      .submit([&](sycl::handler &handler) {
        handler.single_task([=](sycl::kernel_handler k) {
          *value += k.get_specialization_constant<offset>() + bonus.get();
        });
      })
      .wait();
  add_one(queue, value);
}

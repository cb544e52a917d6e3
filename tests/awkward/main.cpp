// A header without guards, included twice, and a warning.
#include "kernels.hpp"

static constexpr sycl::specialization_id<int> offset{0};

int main() {
  sycl::queue queue;
  int *value = sycl::malloc_shared<int>(1, queue);
  int unused;
  *value = 1;
#define STEP(factor) multiply<factor>(queue, value);
#include "steps.inc"
#undef STEP
#define STEP(factor) add_one(queue, value);
#include "steps.inc"
  queue
      .submit([&](sycl::handler &handler) {
        handler.set_specialization_constant<offset>(100);
        handler.single_task(
            [=](sycl::kernel_handler k) { *value += k.get_specialization_constant<offset>(); });
      })
      .wait();
  apply_constants(queue, value);
  apply_switch(queue, value);
  std::printf("%d\n", *value);
}

// Kernels in a header, which two sources instantiate.
#ifndef KERNELS_HPP
#define KERNELS_HPP

#include <cstdio>
#include <sycl/sycl.hpp>

inline void add_one(sycl::queue &queue, int *value) {
  queue.single_task<class AddOne>([=] { *value += 1; }).wait();
}

template <int Factor> void multiply(sycl::queue &queue, int *value) {
  queue.parallel_for(1, [=](sycl::id<1> i) { value[i] *= Factor; }).wait();
}

void apply_constants(sycl::queue &queue, int *value);
void apply_switch(sycl::queue &queue, int *value);

#endif

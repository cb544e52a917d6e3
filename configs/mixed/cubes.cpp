#include <sycl/sycl.hpp>

#include "cubes.hpp"

void fill_with_cubes(int *values) {
  sycl::buffer<int> buffer(values, size);
  sycl::queue().submit([&](sycl::handler &handler) {
    sycl::accessor cubes(buffer, handler, sycl::write_only);
    handler.parallel_for<class Cube>(size, [=](sycl::id<1> i) { cubes[i] = i[0] * i[0] * i[0]; });
  });
}

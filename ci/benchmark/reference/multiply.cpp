#include "pipeline.hpp"

void multiply(sycl::queue &queue, Image left, Image right, Image product) {
  constexpr int side = 8;
  const sycl::nd_range<2> cells(sycl::range<2>(left.height, right.width), {side, side});
  queue
      .submit([&](sycl::handler &handler) {
        const sycl::local_accessor<float, 2> a({side, side}, handler), b({side, side}, handler);
        handler.parallel_for<class Multiply>(cells, [=](sycl::nd_item<2> item) {
          const size_t row = item.get_global_id(0), column = item.get_global_id(1);
          const size_t y = item.get_local_id(0), x = item.get_local_id(1);
          float sum = 0;
          for (int tile = 0; tile < left.width; tile += side) {
            a[y][x] = left.pixels[row * left.width + tile + x];
            b[y][x] = right.pixels[(tile + y) * right.width + column];
            sycl::group_barrier(item.get_group());
            for (int k = 0; k < side; ++k)
              sum += a[y][k] * b[k][x];
            sycl::group_barrier(item.get_group());
          }
          product.pixels[row * product.width + column] = sum;
        });
      })
      .wait();
}

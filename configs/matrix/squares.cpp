#include "squares.hpp"

#include <sycl/sycl.hpp>

class Squares;

void fill_squares(int *values, int count) {
  sycl::queue queue;
  int *squares = sycl::malloc_device<int>(count, queue);
  const auto square = [=](sycl::nd_item<1> item) {
    const int i = static_cast<int>(item.get_global_id(0));
    squares[i] = i * i;
  };
  queue.parallel_for<Squares>(sycl::nd_range<1>(count, GROUP_SIZE), square).wait();
  queue.copy(squares, values, count).wait();
  sycl::free(squares, queue);
}

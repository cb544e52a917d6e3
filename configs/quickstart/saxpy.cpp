// Computes y = a * x + y on the default device, and checks every value on the host.
#include <cstdio>
#include <sycl/sycl.hpp>

class Saxpy;

int main() {
  constexpr int size = 1024;
  constexpr float a = 2;

  sycl::queue queue;
  float *x = sycl::malloc_shared<float>(size, queue);
  float *y = sycl::malloc_shared<float>(size, queue);
  for (int i = 0; i < size; ++i) {
    x[i] = static_cast<float>(i);
    y[i] = 1;
  }

  queue.parallel_for<Saxpy>(size, [=](sycl::id<1> i) { y[i] += a * x[i]; }).wait();

  int wrong = 0;
  for (int i = 0; i < size; ++i)
    wrong += y[i] != static_cast<float>(2 * i + 1);
  std::printf("y = %g %g %g ... %g\n", y[0], y[1], y[2], y[size - 1]);
  std::printf("%d of %d values are wrong\n", wrong, size);

  sycl::free(x, queue);
  sycl::free(y, queue);
  return wrong == 0 ? 0 : 1;
}

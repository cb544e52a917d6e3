// Exits with 0 if a kernel computes the right values on the default device.
#include <iostream>
#include <sycl/sycl.hpp>

int main() try {
  constexpr int size = 64;
  int squares[size] = {};
  {
    sycl::buffer<int> buffer(squares, size);
    sycl::queue().submit([&](sycl::handler &handler) {
      sycl::accessor values(buffer, handler, sycl::write_only);
      handler.parallel_for<class Square>(size, [=](sycl::id<1> i) { values[i] = i[0] * i[0]; });
    });
  }
  for (int i = 0; i < size; ++i) {
    if (squares[i] != i * i) {
      std::cerr << "the kernel computed wrong values\n";
      return 1;
    }
  }
} catch (const sycl::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}

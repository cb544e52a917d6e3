// CUDA and HIP at once. Exits with 0 if a kernel computes the right values on the first device.
#include <cstdio>
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif

constexpr int size = 64;

__global__ void square(int *values) { values[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main() {
  int *values = nullptr, squares[size] = {};
  auto error = GPU(Malloc)(&values, sizeof squares);
  if (!error) {
    square<<<1, size>>>(values);
    error = GPU(GetLastError)();
  }
  if (error || (error = GPU(Memcpy)(squares, values, sizeof squares, GPU(MemcpyDeviceToHost)))) {
    std::fprintf(stderr, "%s\n", GPU(GetErrorString)(error));
    return 1;
  }
  for (int i = 0; i < size; ++i) {
    if (squares[i] != i * i) {
      std::fputs("the kernel computed wrong values\n", stderr);
      return 1;
    }
  }
}

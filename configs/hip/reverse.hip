// RUN: %{build} -o %t.out
// RUN: %{run} %t.out | FileCheck %s
// CHECK: 256 of 256 values are right
#include <cstdio>
#include <hip/hip_runtime.h>

constexpr int size = 256;

__device__ int reversed[size];

__global__ void reverse_squares() {
  __shared__ int squares[size];
  squares[threadIdx.x] = threadIdx.x * threadIdx.x;
  __syncthreads();
  reversed[threadIdx.x] = squares[size - 1 - threadIdx.x];
}

int main() {
  int values[size] = {};
  reverse_squares<<<1, size>>>();
  hipError_t error = hipGetLastError();
  if (error || (error = hipMemcpyFromSymbol(values, HIP_SYMBOL(reversed), sizeof values))) {
    std::fprintf(stderr, "HIP: %s\n", hipGetErrorString(error));
    return 1;
  }
  int right = 0;
  for (int i = 0; i < size; ++i)
    right += values[size - 1 - i] == i * i;
  std::printf("%d of %d values are right\n", right, size);
  return right != size;
}

// RUN: %{build} -c -o %t.o
// RUN: %clangxx -c %S/collatz.cu -o %t.collatz.o
// RUN: %clangxx %t.o %t.collatz.o %{libraries} -o %t.out
// RUN: %{run} %t.out | FileCheck %s
// CHECK: 256 of 256 values are right, and 27 takes 111 steps
#include <cstdio>

constexpr int size = 256;

__host__ __device__ int collatz_steps(unsigned number);

__device__ int steps[size];

// The host finds a static kernel by a name that holds the id of its compilation unit.
static __global__ void count() { steps[threadIdx.x] = collatz_steps(threadIdx.x); }

int main() {
  int values[size] = {};
  count<<<1, size>>>();
  cudaError_t error = cudaGetLastError();
  if (error || (error = cudaMemcpyFromSymbol(values, steps, sizeof values))) {
    std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
    return 1;
  }
  int right = 0;
  for (int i = 0; i < size; ++i)
    right += values[i] == collatz_steps(i);
  std::printf("%d of %d values are right, and 27 takes %d steps\n", right, size, values[27]);
  return right != size;
}

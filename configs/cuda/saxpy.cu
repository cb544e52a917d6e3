// RUN: %{build} -o %t.out
// RUN: %{run} %t.out | FileCheck %s
// CHECK: 1000 of 1000 values are right
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int size = 1000, block = 256;

__global__ void saxpy(float a, const float *x, float *y) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < size)
    y[i] += a * x[i];
}

static void check(cudaError_t error) {
  if (error != cudaSuccess) {
    std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
    std::exit(1);
  }
}

int main() {
  std::vector<float> values(size);
  for (int i = 0; i < size; ++i)
    values[i] = i;
  constexpr size_t bytes = size * sizeof(float);
  float *x = nullptr, *y = nullptr;
  for (float **array : {&x, &y}) {
    check(cudaMalloc(array, bytes));
    check(cudaMemcpy(*array, values.data(), bytes, cudaMemcpyHostToDevice));
  }
  saxpy<<<(size + block - 1) / block, block>>>(2, x, y);
  check(cudaGetLastError());
  check(cudaMemcpy(values.data(), y, bytes, cudaMemcpyDeviceToHost));

  int right = 0;
  for (int i = 0; i < size; ++i)
    right += values[i] == 3.0f * i;
  std::printf("%d of %d values are right\n", right, size);
  return right != size;
}

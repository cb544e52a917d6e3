#include "cubes.hpp"

#include <cstdio>
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif

static __device__ int cubes[size];

__global__ void cube() { cubes[threadIdx.x] = threadIdx.x * threadIdx.x * threadIdx.x; }

void fill_with_cubes(int *values) {
  cube<<<1, size>>>();
  if (const auto error = GPU(MemcpyFromSymbol)(values, cubes, sizeof cubes))
    std::fprintf(stderr, "%s\n", GPU(GetErrorString)(error));
}

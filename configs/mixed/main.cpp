#include "cubes.hpp"

#include <cstdio>

int main() {
  int values[size] = {};
  fill_with_cubes(values);
  int right = 0;
  for (int i = 0; i < size; ++i)
    right += values[i] == i * i * i;
  std::printf("%d of %d values are right\n", right, size);
  return right != size;
}

#include <cstdio>

#include "squares.hpp"

int main() {
  constexpr int count = 64;
  int values[count];
  fill_squares(values, count);
  int sum = 0;
  for (const int value : values)
    sum += value;
  std::printf("the first %d squares add up to %d\n", count, sum);
  return sum == 85344 ? 0 : 1;
}

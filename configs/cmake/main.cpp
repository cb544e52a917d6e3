#include <cstdio>

int sum_of_squares(int count);

int main() { std::printf("the first 64 squares add up to %d\n", sum_of_squares(64)); }

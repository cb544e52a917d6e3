#include <cstdio>

#include "ramp.hpp"

int main() { std::printf("the ramp ends at %d\n", end_of_ramp(100, 3)); }

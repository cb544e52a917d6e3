#include "include/launch.hpp"

void fused(float *v) {
  launch<class Fused>([=] { v[0] = v[1] * v[2] + v[3]; });
}

#include "curves.hpp"

float smoothstep(float value) {
  const float x = saturate(value);
  return x * x * (3 - 2 * x);
}

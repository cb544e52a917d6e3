#include "curves.hpp"

float saturate(float value) {
  if (value < 0)
    return 0;
  return value > 1 ? 1 : value;
}

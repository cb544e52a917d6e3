#include "amplify.hpp"

float amplify(float value) { return GAIN * value; }

#pragma once

#include "curves.hpp"

SYCL_EXTERNAL float amplify(float value);

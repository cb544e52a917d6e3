// Functions that kernels in other files call.
#pragma once

// The compiler defines this for the device. For the host, <sycl/sycl.hpp> would, but slowly.
#ifndef SYCL_EXTERNAL
#define SYCL_EXTERNAL
#endif

/// Limits `value` to the range from 0 to 1.
SYCL_EXTERNAL float saturate(float value);

/// Rises smoothly from 0 to 1 as `value` does.
SYCL_EXTERNAL float smoothstep(float value);

// REQUIRES: target-nvidia
// RUN: %{show:ptx} | FileCheck %s
// RUN: not %{show:spirv} 2>&1 | FileCheck %s --check-prefix=ABSENT
// CHECK: .target sm_90
// CHECK: mul.lo.s32 {{.*}}, 1234
// ABSENT: this build has no spirv; its stages are device-compile
#include "Inputs/launch.hpp"

void scale(int *values) {
  launch<class Scale>([=] { *values *= 1234; });
}

// REQUIRES: target-amd
// RUN: %{show:amdgcn} | FileCheck %s
// CHECK: .amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
// CHECK: mul{{.*}}0x4d2
// CHECK: s_endpgm
#include "Inputs/launch.hpp"

void scale(int *values) {
  launch<class Scale>([=] { *values *= 1234; });
}

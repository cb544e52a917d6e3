// REQUIRES: target-spir
// RUN: %{show:spirv} | FileCheck %s
// CHECK: EntryPoint {{.*}}Scale
// CHECK: IMul
#include "Inputs/launch.hpp"

void scale(int *values) {
  launch<class Scale>([=] { *values *= 1234; });
}

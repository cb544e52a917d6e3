// RUN: %{show:device-ir} | FileCheck %s
// RUN: %{show:linked-ir} | FileCheck %s
// RUN: %{show:post-link} | FileCheck %s
// CHECK: define {{.*}}Scale
// CHECK: mul nsw i32 {{.*}}, 1234
#include "Inputs/launch.hpp"

void scale(int *values) {
  launch<class Scale>([=] { *values *= 1234; });
}

// RUN: %{limit:kernel=Scale,registers=128,spills=0}
// RUN: not %{limit:registers=1} 2>&1 | FileCheck %s
// RUN: not %{limit:kernel=Absent,registers=128} 2>&1 | FileCheck %s --check-prefix=ABSENT
// CHECK: Scale{{.*}} has registers={{[0-9]+}}, and the bound is 1
// ABSENT: bounds nothing
#include "Inputs/launch.hpp"

void scale(int *values) {
  launch<class Scale>([=] { *values *= 1234; });
}

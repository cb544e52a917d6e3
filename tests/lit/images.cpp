// RUN: %{show:images} | FileCheck %s -DTARGET=%if target-nvidia %{nvptx:sm_90%} \
// RUN:   %else %{%if target-amd %{amdgcn:gfx90a%} %else %{spir64_gen:pvc%}%}
// CHECK: image [[TARGET]] aot
// CHECK-NEXT: kernel {{.*}}Scale{{.*}} registers={{[0-9]+}}
#include "Inputs/launch.hpp"

void scale(int *values) {
  launch<class Scale>([=] { *values *= 1234; });
}

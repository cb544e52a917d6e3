// The cell's flags reach a compile and a link alike, and neither warns of those that it cannot use.
// RUN: %clangxx -Werror -fsycl -fsycl-targets=%{sycl_triple} %fPIC -c %s -o %t%obj_ext
// RUN: %clangxx -Werror -fsycl %{sycl_target_opts} %shared_lib %t%obj_ext -o %t.so
// RUN: %{offloadkit} inspect %t.so | FileCheck %s
// CHECK: {{nvptx:sm_90|amdgcn:gfx90a|spir64_gen:pvc}} aot
// CHECK: Scale
#include "Inputs/launch.hpp"

void scale(int *values) {
  launch<class Scale>([=] { *values *= 1234; });
}

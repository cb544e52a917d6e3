// For NVIDIA and AMD, a kernel that reads its global id is cloned to take an offset. The clone once
// kept the debug record of its original, which broke the module.
//
// REQUIRES: target-nvidia || target-amd
//
// RUN: %{show:post-link} %debug_option | FileCheck %s
// RUN: %{show:linked-ir} %debug_option > %t.ll
// RUN: %{offloadkit} lint %t.ll
// RUN: %{show:images} %debug_option | FileCheck %s --check-prefix=IMAGE
// CHECK: distinct !DISubprogram(name: "{{.*}}Fill
// IMAGE: kernel {{.*}}Fill{{.*}}_with_offset
#include <sycl/sycl.hpp>

void fill(sycl::queue &queue, std::size_t *values) {
  queue.parallel_for<class Fill>(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> item) {
    values[item.get_local_id(0)] = item.get_global_id(0);
  });
}

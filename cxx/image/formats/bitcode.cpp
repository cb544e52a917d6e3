// LLVM bitcode, which is what an object holds until the device link.
#include "image/formats/formats.h"
#include "image/module.h"

#include <llvm/ADT/SmallPtrSet.h>

using namespace llvm;

namespace offloadkit {

Error read_bitcode(StringRef bytes, Detail detail, Image &image) {
  if (detail == Detail::Archs)
    return Error::success();
  return for_each_module(bytes, [&](Module &module) {
    SmallPtrSet<const GlobalValue *, 8> annotated(from_range, annotated_kernels(module));
    for (const Function &function : module) {
      if (function.isDeclaration() ||
          !(function.hasKernelCallingConv() || annotated.contains(&function)))
        continue;
      image.kernels.push_back({.name = function.getName().str()});
      if (image.label.arch.empty() && !image.label.target.starts_with("spir"))
        image.label.arch = function.getFnAttribute("target-cpu").getValueAsString();
    }
    return Error::success();
  });
}

} // namespace offloadkit

// Loads IR as it was written. Left to itself, LLVM repairs a module on the way in: it strips broken
// debug info, and merges and rewrites kernel annotations.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

#include <vector>

namespace offloadkit {

/// Visits each module in `bytes`, which are bitcode or text. Fails with TooNew where a newer
/// compiler wrote what cannot be read. LLVM may abort on damaged bitcode.
llvm::Error for_each_module(llvm::StringRef bytes,
                            llvm::function_ref<llvm::Error(llvm::Module &)> visit);

/// A module from for_each_module as text, with its annotations under their own name again.
std::string module_text(const llvm::Module &module);

/// The compiler that wrote `bytes`, if it is built on a newer LLVM than this program. Else empty.
std::string newer_producer(llvm::StringRef bytes);

/// The kernels that the annotations of a module from for_each_module name, as often as they do.
std::vector<const llvm::GlobalValue *> annotated_kernels(const llvm::Module &module);

} // namespace offloadkit

// Finds the source lines of a symbol in a module's debug info.
#pragma once

#include <llvm/IR/Module.h>

#include <string>
#include <vector>

namespace offloadkit {

/// As "file:line", the most telling first. For a function that the module only declares, these are
/// its calls, each followed by the calls that it was inlined through; for any other, its
/// definition. If `caller` is not empty, only the calls in that function count.
std::vector<std::string> places_of(const llvm::Module &module, llvm::StringRef symbol,
                                   llvm::StringRef caller);

} // namespace offloadkit

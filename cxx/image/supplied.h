// The device symbols that a program may use without defining them.
#pragma once

#include "image/lint.h"

namespace offloadkit {

/// Whether the back end, the runtime or a device library that is yet to be linked defines `symbol`.
bool is_supplied(llvm::StringRef symbol, llvm::StringRef target, Libraries libraries);

} // namespace offloadkit

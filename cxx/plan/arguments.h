// Questions about a command's arguments that need no knowledge of the program.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace offloadkit {

using Arguments = std::vector<std::string>;

/// A pattern is an argument, or a prefix followed by "*". After "!", it excepts from later ones.
bool matches(llvm::StringRef argument, llvm::ArrayRef<llvm::StringRef> patterns);
bool has_any(const Arguments &argv, llvm::ArrayRef<llvm::StringRef> patterns);

/// The value of the last `option`: what follows it if it ends with "=", else the next argument.
llvm::StringRef value_of(const Arguments &argv, llvm::StringRef option);
/// Removes each `option` together with its value.
void remove_option(Arguments &argv, llvm::StringRef option);

/// The paths under `scratch` that `text` names, be it an argument or a line of a list.
std::vector<llvm::StringRef> temporaries_in(llvm::StringRef text, llvm::StringRef scratch);
std::string replace_all(llvm::StringRef text, llvm::StringRef from, llvm::StringRef to);

} // namespace offloadkit

// Checks IR, as it was written, for what would crash a back end or fail a device link.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace offloadkit {

struct Finding {
  llvm::StringRef rule;
  std::string symbol; ///< Empty if the fault is not one symbol's.
  std::string message;
  std::string detail; ///< The verifier's own account.
};

/// Whether the toolchain's device libraries have been linked into the IR.
enum class Libraries { ToCome, Linked };

/// Undefined symbols can only be judged over all the modules of a link, so that is left to the
/// caller: `needs` and `defines` are this file's part. They are empty for host IR.
struct Linted {
  std::string target;
  std::vector<Finding> findings;
  std::vector<std::string> needs; ///< Used, not defined here, and not the toolchain's to supply.
  std::vector<std::string> defines;
};

/// Checks bitcode or text. Fails with TooNew if a newer compiler wrote what LLVM cannot read or
/// does not accept. LLVM may abort on damaged bitcode.
llvm::Expected<Linted> lint(llvm::StringRef bytes, Libraries libraries);

} // namespace offloadkit

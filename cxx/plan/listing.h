// Reads what a driver prints for `-###`.
#pragma once

#include "plan/arguments.h"

#include "llvm/Support/Error.h"

namespace offloadkit {

struct Listing {
  std::vector<Arguments> commands;
  /// The driver's own warnings, as it would have printed them.
  std::string diagnostics;
};

/// Fails on a line that it does not understand, since the plan could then be incomplete.
llvm::Expected<Listing> parse_listing(llvm::StringRef text);

} // namespace offloadkit

// A signature names a fault. It is made of what stays the same whenever that fault occurs.
#pragma once

#include "triage/failure.h"

namespace offloadkit {

/// Twelve hexadecimal digits. `identity` is the part of the message that tells faults apart.
std::string signature_of(const Failure &failure, llvm::StringRef identity);

} // namespace offloadkit

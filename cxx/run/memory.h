// How much memory new processes can have.
#pragma once

#include <cstdint>
#include <string>

namespace offloadkit {

/// Bytes: the least of what the machine and each control group above this process has left. File
/// pages that the kernel can drop count as free. `root` stands before /proc and /sys.
uint64_t available_memory(const std::string &root = "");

} // namespace offloadkit

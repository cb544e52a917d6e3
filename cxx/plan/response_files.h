// A command's arguments with its response files read, as a clang driver reads them.
#pragma once

#include "plan/arguments.h"

#include "llvm/Support/Error.h"

namespace offloadkit {

/// Files that name each other twice double the work at each level, so every reading counts.
constexpr unsigned most_response_files = 256;

bool has_piped_response_file(const Arguments &argv, const std::string &cwd);

/// Only to judge the command by: the driver gets the response files themselves, and has the word
/// on one that cannot be read. Gives `argv` as it is then, and past the limit.
Arguments with_response_files(const Arguments &argv, const std::string &cwd);

/// Fails past the limit, where the driver could take hours to answer.
llvm::Error check_response_files(const Arguments &argv, const std::string &cwd);

} // namespace offloadkit

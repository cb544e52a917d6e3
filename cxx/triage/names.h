// One name for each program, pass and symbol, however a tool spells it.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace offloadkit {

/// The last part of a POSIX or Windows path.
llvm::StringRef file_name(llvm::StringRef path);

/// "lld" for "/usr/bin/ld.lld-22" and for the driver's "amdgcn-link"; "clang" for "icpx".
std::string tool_name(llvm::StringRef program);

/// The kind of stage that a program, or the driver's name for its job, implies. Often empty.
llvm::StringRef stage_of(llvm::StringRef program);

/// The pass without its parameters: "instcombine" for "instcombine<max-iterations=1>".
llvm::StringRef pass_name(llvm::StringRef pass);

/// The symbol without the sigil and quotes of IR.
llvm::StringRef unquoted_symbol(llvm::StringRef symbol);

/// The demangled symbol, cut at a few kilobytes. The variants that SYCL makes of a kernel all get
/// the name that the source gave it.
std::string source_name(llvm::StringRef symbol);

/// The function in a line of a backtrace, without arguments. Empty if it has no name, or if it
/// belongs to the machinery that every crash passes through.
std::string frame_name(llvm::StringRef frame);

} // namespace offloadkit

// What broke, as plain data. A field that the tools' output does not give is empty, never guessed.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <cstddef>
#include <string>
#include <vector>

namespace offloadkit {

enum class FailureKind {
  Assertion,
  Signal,
  FatalError,
  Verifier,
  AssemblerError,
  UndefinedSymbol,
  ResourceLimit,
  UnsupportedFeature,
  OutOfMemory,
  BadOption,
  MissingTool,
  MissingImage,
  SourceError,
  Runtime,
  Timeout,
  Other,
};

struct Failure {
  FailureKind kind = FailureKind::Other;
  std::string tool;  ///< The innermost program, such as "lld".
  std::string stage; ///< A stage kind, such as "device-codegen".
  std::string pass;
  std::string symbol;     ///< The kernel or function as the source spells it.
  std::string raw_symbol; ///< The same as the tool printed it, which is often mangled.
  std::string message;
  std::string location; ///< "file:line" or "file:line:column".
  std::string frame;    ///< The innermost named function of a backtrace.
  std::vector<std::string> lines;
  std::string signature;
  std::size_t count = 1;
};

/// The kind as JSON and configs spell it, such as "fatal-error".
llvm::StringRef kind_name(FailureKind kind);

/// What a user should do about a failure of this kind, in one sentence.
llvm::StringRef next_step(FailureKind kind);

} // namespace offloadkit

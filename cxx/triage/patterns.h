// The formats that compilers, linkers, runtimes and build tools print, as two tables. A line
// pattern says what part a line plays and finds the message in it. A message pattern then says what
// kind of failure that message means, whichever tool carried it. In each, the first match wins.
#pragma once

#include "triage/failure.h"

#include <llvm/ADT/ArrayRef.h>

#include <optional>

namespace offloadkit {

enum class LineRole {
  Error,   ///< Starts a failure.
  Hint,    ///< Is a failure only if no error follows that says more.
  Warning, ///< The build goes on, but its result is unsound.
  Banner,  ///< Opens LLVM's crash report.
  Dump,    ///< An entry of that report. Without an error before it, the program crashed.
  Detail,  ///< Adds to the latest failure.
  Death,   ///< A parent names the signal that ended a program.
  Blame,   ///< A parent, or a tool's last words, name the program that failed.
  Job,     ///< A build tool or test runner is about to show a failed job.
  Verdict, ///< A build tool gives up.
  Ignored, ///< Looks like an error, but adds nothing.
};

struct LinePattern {
  LineRole role;
  llvm::StringLiteral shape;
  FailureKind kind = FailureKind::Other; ///< Unless a message pattern knows better.
  llvm::StringLiteral tool = "";         ///< Unless the line names one.
};

struct MessagePattern {
  /// None for a wrapping, whose {message} is looked up in its turn.
  std::optional<FailureKind> kind;
  llvm::StringLiteral shape;
  llvm::StringLiteral tool = ""; ///< Unless the line names one.
};

constexpr std::size_t most_line_patterns = 256;

llvm::ArrayRef<LinePattern> line_patterns();
llvm::ArrayRef<MessagePattern> message_patterns();

} // namespace offloadkit

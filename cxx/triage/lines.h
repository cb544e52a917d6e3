// Recovers the lines that a tool printed from a log as it was saved or pasted.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <string>

namespace offloadkit {

/// Cuts a stream into lines at LF and CR, in bounded memory. A longer line than `longest` comes in
/// parts, cut where no message is harmed. How the stream is divided into chunks does not matter.
class LineSplitter {
public:
  static constexpr std::size_t longest = std::size_t{64} * 1024;
  using Sink = llvm::function_ref<void(llvm::StringRef)>;

  void feed(llvm::StringRef chunk, Sink sink);
  void finish(Sink sink);

private:
  void add(llvm::StringRef text, bool ends_line, Sink sink);
  std::string partial;
};

/// `line` without the escape sequences of a terminal.
std::string without_colours(llvm::StringRef line);

/// `line` with single spaces, and without the timestamps and prefixes that CI services, build
/// tools, test runners and Markdown put around it.
std::string bare(llvm::StringRef line);

/// Whether a bare line is a comment, or a title of Markdown. Titles often paraphrase an error.
bool is_heading(llvm::StringRef line);

/// Whether a bare line is source code that a compiler quotes, as in "12 | int x;".
bool is_quoted_source(llvm::StringRef line);

/// Splits a bare line wherever another message starts, which restores lost line breaks.
llvm::SmallVector<llvm::StringRef, 4> unfold(llvm::StringRef line);

} // namespace offloadkit

// Finds the failures in logs of any size, in linear time and bounded memory.
#pragma once

#include "triage/collector.h"
#include "triage/lines.h"
#include "triage/patterns.h"
#include "triage/shape.h"

#include <llvm/ADT/DenseMap.h>

#include <bitset>

namespace offloadkit {

class LogReader {
public:
  LogReader();

  /// Takes the next bytes of a log. A chunk may end anywhere.
  void feed(llvm::StringRef chunk);
  /// Ends a log. Another may follow, whose failures are counted with those before.
  void finish();
  /// Ends the output of one program that is known to have failed, as a driver's report would.
  /// `death` is the name of the signal that ended it, if one did.
  void finish_failed(llvm::StringRef tool, llvm::StringRef death, int exit_code);

  /// Complete once the log is finished.
  [[nodiscard]] const FailureSet &failures() const { return collector.closed; }
  /// Warnings that a kernel cannot run.
  [[nodiscard]] const FailureSet &warnings() const { return unsound; }

private:
  using Rows = std::bitset<most_line_patterns>;

  void read_line(llvm::StringRef line);
  void read_message(llvm::StringRef text);
  void refine(Sighting &sighting) const;
  void explain_from_history(Sighting &sighting, LineRole role) const;
  /// The line patterns whose anchors `line` holds.
  [[nodiscard]] Rows anchored_in(llvm::StringRef line) const;
  [[nodiscard]] std::pair<const LinePattern *, Fields> match(llvm::StringRef text) const;
  void remember(llvm::StringRef line);
  /// Earlier lines that no pattern knew, bare, the latest first.
  [[nodiscard]] std::vector<std::string> recall(std::size_t most) const;

  struct Anchor {
    llvm::StringRef text;
    std::size_t offset, row;
  };
  std::vector<Shape> line_shapes, message_shapes;
  Rows unanchored;
  llvm::DenseMap<std::size_t, std::vector<Anchor>>
      anchors;                   ///< By the hash of the four bytes at `offset`.
  std::vector<char> has_anchors; ///< Its keys, small enough for the fastest cache.

  LineSplitter splitter;
  Collector collector;
  FailureSet unsound;
  std::array<std::string, 32> history;
  std::size_t remembered = 0;
  std::size_t attention = 0; ///< How many more lines to read closely, anchor or not.
};

} // namespace offloadkit

// Names the failure of one stage of our own. The stage's output goes through the log reader, so a
// fault has the same signature here as in a saved log.
#pragma once

#include "triage/failure.h"

namespace offloadkit {

/// How the innermost failed stage ended.
struct StageOutcome {
  std::string kind, tool, cwd, output;
  int exit_code = 0, signal = 0;
  bool timed_out = false, out_of_memory = false;
  /// Where its temporary inputs are now. The output may name them in another folder.
  std::vector<std::string> inputs;
};

/// The failure that ended the stage: its crash if it crashed, or else its first error. If an
/// assembler points into a file that still exists, that line is the last of the failure's lines,
/// and the location is its source line where the assembly tells it.
Failure diagnose(const StageOutcome &stage);

} // namespace offloadkit

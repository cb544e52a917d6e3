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
};

/// The failure that ended the stage: its crash if it crashed, or else its first error. If an
/// assembler points into a file that still exists, that line is the last of the failure's lines.
Failure diagnose(const StageOutcome &stage);

} // namespace offloadkit

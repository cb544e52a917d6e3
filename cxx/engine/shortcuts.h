// Runs a stage in the form that most cells can share, and as it is if that form fails.
#pragma once

#include "engine/attempt.h"

namespace offloadkit {

/// The job must have a scratch folder. Takes the shortcuts that the settings allow.
Outcome run_stage(const Job &job, const Task &task, Seat &seat);
inline Outcome run_stage(const Job &job, const Task &task) {
  Seat seat;
  return run_stage(job, task, seat);
}

} // namespace offloadkit

// Runs one program under the tracer, within the budget, and judges whether its ending may be
// reused.
#pragma once

#include "engine/engine.h"

namespace offloadkit {

struct Task {
  Arguments argv;
  Role role;
  /// Its place in the project: see History.
  std::string identity;
};

/// A place in the pool that the caller may lend, and gets back unless the callee had to wait.
using Seat = std::optional<Pool::Place>;

/// The job must have a scratch folder. A program that dies for lack of memory while others run gets
/// one more try, alone. One that is stopped leaves none of its files.
Outcome attempt(const Job &job, const Task &task, Seat &seat);

} // namespace offloadkit

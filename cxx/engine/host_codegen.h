// Lets all targets share the optimisation of a SYCL source's host code.
//
// The host front end runs for each target, since the macros differ. Its IR seldom does, nor does it
// after an edit inside a kernel. So the back end becomes a stage of its own, keyed by that IR.
#pragma once

#include "engine/attempt.h"

namespace offloadkit {

struct Halves {
  Task front, back;
};

/// Nothing in an exact build, where there is little to gain, and wherever a probe has not shown
/// that the halves give the same object as the whole.
std::optional<Halves> split_at_ir(const Job &job, const Task &task, Seat &seat);

} // namespace offloadkit

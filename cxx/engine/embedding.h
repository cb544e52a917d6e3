// Lets the two drivers share a SYCL host compile.
//
// The new driver's host compile differs only in that it also puts the device code into a section of
// the object. So it is done as the old driver's, and the section is added afterwards.
#pragma once

#include "engine/attempt.h"

namespace offloadkit {

/// The compile without the device code, to a temporary object. Nothing in an exact build, and
/// wherever a probe has not shown that the sections come out alike.
std::optional<Task> without_device_code(const Job &job, const Task &task, Seat &seat);

/// Writes the output of `whole` from that of `bare`, and says whether it could.
bool embed_device_code(const Job &job, const Arguments &whole, const Arguments &bare);

} // namespace offloadkit

// Spares a SYCL host compile the parsing of <sycl/sycl.hpp>, by precompiling that header once for
// all sources that have the same flags.
#pragma once

#include "engine/attempt.h"

namespace offloadkit {

/// Judges by the arguments alone.
bool may_use_preamble(const Task &task);

/// Has the preamble ready for a host compile that is yet to start, if it pays: from its second use,
/// or on a core that would idle. Gives its record if this call had to build it.
std::optional<Record> prepare_preamble(const Job &job, const Task &task, bool core_to_spare);

/// Gives nothing if there is no preamble, if the source cannot use it, or if the compile ends in
/// any way that the plain one might not.
std::optional<Outcome> attempt_with_preamble(const Job &job, const Task &task, Seat &seat);

} // namespace offloadkit

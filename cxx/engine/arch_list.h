// clang defines a macro that lists all of a CUDA command's archs, so one more arch would change the
// compile of every other. Keys leave it out, and a result depends on it if a source names it.
#pragma once

#include "engine/attempt.h"

namespace offloadkit {

/// The argument that defines the macro, unless it could show in any way but by its name in a file.
std::string separable_arch_list(const Task &task);

/// Adds the fact that the site has these archs, unless the stage that just ran cannot have noticed.
void note_arch_list(Outcome &outcome, const Site &site);

/// The fact is the stage's alone: a command's archs are in its key.
void forget_arch_list(Observation &seen);

} // namespace offloadkit

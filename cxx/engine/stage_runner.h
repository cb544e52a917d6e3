// Reuses a stage's result, or else runs the stage once however many want it at the same moment.
#pragma once

#include "engine/attempt.h"

namespace offloadkit {

/// The job must have a scratch folder.
Outcome reuse_or_run(const Job &job, const Task &task, Seat &seat);

/// The result of a stage, with no shortcut, if the cache has it.
std::optional<Outcome> find_stage(const Job &job, const Task &task);

/// Runs a command that only prints, or recalls its answer.
llvm::Expected<Outcome> ask(const Job &job, const Arguments &argv);

/// Fills in the record's names, and its outputs with the declared ones first.
void describe(Outcome &outcome, const Arguments &argv, const Role &role, const Site &site);

} // namespace offloadkit

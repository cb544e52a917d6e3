// Runs one whole command: from the cache, as the stages of its plan, or through its own driver.
#pragma once

#include "engine/engine.h"

namespace offloadkit {

enum class Route {
  /// Not fully understood: it runs unchanged, and is never taken from the cache.
  Plain,
  /// A known program that is one stage, such as the archiver.
  Tool,
  /// A driver of the clang family.
  Driver,
};

/// A job for `argv`, with its output found among the arguments unless `output` names it.
Job make_job(Engine &engine, const Arguments &argv, const std::string &cwd, Environment environment,
             const std::string &output = "");
Route route_of(const Job &job, const Arguments &argv);

/// The record has the kind "command", and the output and the status that the plain command gives.
/// Fails only if there is no room for temporary files.
llvm::Expected<Outcome> run_command(Job job, const Arguments &argv, Route route);

} // namespace offloadkit

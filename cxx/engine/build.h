// Brings the outputs of a graph of commands up to date.
//
// A command is up to date while the facts on its receipt hold; times of modification decide
// nothing. A command that fails stops only those that need it, and their old outputs are removed.
#pragma once

#include "engine/engine.h"

namespace offloadkit {

struct Command {
  Arguments argv;
  std::string cwd;
  /// Added to the environment.
  Variables variables;
  std::string output;
  /// The positions of earlier commands.
  std::vector<size_t> needs;
};

/// Both are called on the thread that builds.
struct Progress {
  /// A command that was out of date has started, if `record` is null, or else ended.
  std::function<void(size_t position, const Record *record)> report;
  /// Called at least ten times a second while commands run.
  std::function<void()> poll;
};

/// Gives a record for each command but those that could not start. `folder` holds the receipts. A
/// second build in it waits for the first.
llvm::Expected<std::vector<std::optional<Record>>> build(Engine &engine,
                                                         const std::vector<Command> &commands,
                                                         const std::string &folder,
                                                         const Progress &progress);

} // namespace offloadkit

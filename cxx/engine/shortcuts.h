// Changes to a front end's arguments that let cells share its result, and the probes that allow
// them.
#pragma once

#include "engine/attempt.h"

namespace offloadkit {

/// The task's arguments without the choice of offload driver and, in debug info, the output's path.
/// Unchanged in an exact build, and wherever a probe has not shown the change harmless.
Arguments shareable_arguments(const Job &job, const Task &task, Seat &seat);

class Probe;
/// Makes `trial` once for each compiler and triple. `name` tells it from other trials.
bool probe_passes(const Job &job, const Arguments &model, const char *name, bool (*trial)(Probe &));

/// Runs tiny compilations with the program and the triples of a real one.
class Probe {
public:
  Probe(const Job &job, const Arguments &model);
  /// Gives the path of a new file with `text`.
  std::string write(llvm::StringRef text);
  /// Compiles `ir`, or else an empty source. Gives the output's path, or nothing on any error or
  /// warning.
  std::optional<std::string> compile(const Arguments &extra, const std::string &ir = "");
  bool same_output(const Arguments &first, const Arguments &second);

private:
  Job job;
  Arguments common;
};

} // namespace offloadkit

// Tiny compilations that show whether a shortcut is harmless on one exact compiler.
#pragma once

#include "engine/attempt.h"

namespace offloadkit {

/// Compiles with the program and the triples of a real one.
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

/// Makes `trial` once for each compiler and triple. `name` tells it from other trials.
bool probe_passes(const Job &job, const Arguments &model, const char *name, bool (*trial)(Probe &));

} // namespace offloadkit

// Has programs log what they read and write, by loading the libraries of trace/ into them.
//
// Those libraries are part of this binary and are served from memory. So the launcher is one file,
// and works from a path that LD_PRELOAD could not spell.
#pragma once

#include "run/descriptor.h"
#include "run/environment.h"
#include "trace/protocol.h"

#include <vector>

namespace offloadkit {

struct Use {
  Event event;
  std::string name;
};

/// Splits a log into its entries, and leaves in `bytes` what is not a whole one.
std::vector<Use> parse_trace(llvm::StringRef &bytes);

/// The log of one stage.
class Trace {
public:
  Trace();
  /// The entries that were added since the last call, in order.
  std::vector<Use> take();

private:
  friend class Tracer;
  Descriptor log;
  std::string rest;
};

class Tracer {
public:
  Tracer();
  /// The environment in which a program in `cwd` logs to `trace`, and sends its children to the
  /// relay socket `address` unless that is empty. Where tracing is impossible, nothing is logged.
  Environment attach(const Environment &environment, const Trace &trace, const std::string &cwd,
                     const std::string &address) const;
  /// Undoes `attach` in the variables that a traced program gave to its child.
  Environment detach(Variables variables) const;

private:
  Descriptor preload, audit, relay;
};

} // namespace offloadkit

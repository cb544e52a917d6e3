// Runs one program to its end, in a process group of its own and with nothing on standard input.
#pragma once

#include "run/environment.h"
#include "run/interrupt.h"
#include "run/record.h"

namespace offloadkit {

class Relay;

struct Process {
  std::string program;
  std::vector<std::string> argv;
  std::string cwd;
  Environment environment;
  /// Seconds, or 0 for none. Time spent waiting for the relay's stages does not count.
  double time_limit = 0;
  /// Served while the program runs.
  Relay *relay = nullptr;
};

/// Fills in how it ended, what it printed, and its time and memory. A program that cannot start
/// ends with status 127. An interrupt or the time limit kills the whole group.
Record run_process(const Process &process, const Interrupt &interrupt);

/// As exec takes them, ending with null. They point into `strings`.
std::vector<char *> pointers(const std::vector<std::string> &strings);

/// Whether a process is suspended, as by Ctrl-Z. Nobody should wait for what it holds.
bool is_stopped(int64_t pid);

} // namespace offloadkit

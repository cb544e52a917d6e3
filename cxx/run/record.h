// What one command or stage did. Plain data: a tree whose root is the command.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace offloadkit {

class Scratch;

struct Record {
  std::string kind, tool;
  std::vector<std::string> argv;
  std::string cwd;
  /// Of a launcher's failed command, the variables that its programs asked for, as "NAME=value".
  std::vector<std::string> variables;

  int exit_code = 0, signal = 0;
  bool timed_out = false, out_of_memory = false, interrupted = false;
  std::string out, err;
  /// Absolute paths, the main output first.
  std::vector<std::string> outputs;
  /// Of a stage that failed, the temporary files that it was given.
  std::vector<std::string> inputs;
  /// Of a stage that failed, the other files that it read, as it spelt them.
  std::vector<std::string> files_read;
  /// Keeps the temporary files that `argv`, `inputs` and `outputs` name.
  std::shared_ptr<Scratch> files;

  bool reused = false;
  std::string reason;
  /// "preamble" if it ran with one.
  std::string shortcut;
  double started = 0, seconds = 0;
  /// The time that programs ran for it, and the time that they did not have to. Waits are in
  /// neither.
  double run_seconds = 0, saved_seconds = 0;
  uint64_t peak_memory = 0;

  std::vector<Record> children;
  /// Both count this record, if it is a stage, and everything below it.
  unsigned stages_run = 0, stages_reused = 0;

  bool ok() const { return exit_code == 0 && signal == 0; }
  /// The innermost stage that failed first, or null.
  const Record *culprit() const;
  /// Adds a child, with its counts and times.
  void adopt(Record child);
};

/// What another process gets of a record. The temporary files stay behind.
void fields(auto &codec, Record &r) {
  codec(r.kind, r.tool, r.argv, r.cwd, r.variables, r.exit_code, r.signal, r.timed_out,
        r.out_of_memory, r.out, r.err, r.outputs, r.reused, r.reason, r.shortcut, r.started,
        r.seconds, r.run_seconds, r.saved_seconds, r.peak_memory, r.children, r.stages_run,
        r.stages_reused);
}

/// Seconds since the epoch.
double now();

} // namespace offloadkit

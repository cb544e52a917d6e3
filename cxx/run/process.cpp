#include "run/process.h"

#include "run/relay.h"

#include "llvm/Support/Errno.h"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace offloadkit {
namespace {

struct Pipe {
  Descriptor reader, writer;
  Pipe() {
    int ends[2] = {-1, -1};
    (void)!pipe2(ends, O_CLOEXEC);
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }
};

/// Returns 0 or an errno value.
int spawn(pid_t &pid, const Process &process, const Pipe &out, const Pipe &err) {
  if (!out.writer || !err.writer)
    return EMFILE;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out.writer.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.writer.get(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, process.cwd.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const std::vector<std::string> entries = process.environment.entries();
  const int error = posix_spawn(&pid, process.program.c_str(), &actions, &attributes,
                                pointers(process.argv).data(), pointers(entries).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

void drain(pollfd &source, std::string &text) {
  if (!source.revents)
    return;
  char buffer[65536];
  const auto got = llvm::sys::RetryAfterSignal(-1, read, source.fd, &buffer[0], sizeof buffer);
  if (got > 0)
    text.append(buffer, got);
  else
    source.fd = -1;
}

/// Returns when the program and all its descendants have closed both pipes.
void supervise(pid_t pid, const Process &process, const Interrupt &interrupt, const Pipe &out,
               const Pipe &err, Record &record) {
  pollfd sources[] = {{out.reader.get(), POLLIN, 0},
                      {err.reader.get(), POLLIN, 0},
                      {interrupt.descriptor(), POLLIN, 0},
                      {process.relay ? process.relay->descriptor() : -1, POLLIN, 0}};
  double own_seconds = 0;
  while (sources[0].fd >= 0 || sources[1].fd >= 0) {
    const double before = now();
    const bool waiting = process.relay && process.relay->busy();
    if (poll(sources, std::size(sources), process.time_limit > 0 ? 20 : -1) < 0)
      continue;
    if (!waiting)
      own_seconds += now() - before;
    drain(sources[0], record.out);
    drain(sources[1], record.err);
    if (sources[3].revents)
      process.relay->accept();
    if (sources[2].revents) {
      record.interrupted = true;
      sources[2].fd = -1;
    }
    record.timed_out = process.time_limit > 0 && own_seconds > process.time_limit;
    if (record.interrupted || record.timed_out)
      kill(-pid, SIGKILL);
  }
}

} // namespace

std::vector<char *> pointers(const std::vector<std::string> &strings) {
  std::vector<char *> result;
  result.reserve(strings.size() + 1);
  for (const std::string &text : strings)
    result.push_back(const_cast<char *>(text.c_str()));
  result.push_back(nullptr);
  return result;
}

Record run_process(const Process &process, const Interrupt &interrupt) {
  Record record;
  record.started = now();
  Pipe out, err;
  pid_t pid = 0;
  if (const int error = spawn(pid, process, out, err)) {
    record.exit_code = 127;
    record.err = "offloadkit: error: unable to execute command: " + process.argv[0] + ": " +
                 llvm::sys::StrError(error) + "\n";
    return record;
  }
  out.writer = Descriptor();
  err.writer = Descriptor();
  supervise(pid, process, interrupt, out, err, record);

  int status = 0;
  rusage usage{};
  if (llvm::sys::RetryAfterSignal(-1, wait4, pid, &status, 0, &usage) < 0)
    record.exit_code = 127;
  else if (WIFSIGNALED(status))
    record.signal = WTERMSIG(status);
  else
    record.exit_code = WEXITSTATUS(status);
  record.timed_out &= !record.ok();
  record.seconds = now() - record.started;
  record.peak_memory = static_cast<uint64_t>(usage.ru_maxrss) * 1024;
  return record;
}

bool is_stopped(int64_t pid) {
  const std::string status = read_file("/proc/" + std::to_string(pid) + "/stat").value_or("");
  return llvm::StringRef(status).rsplit(") ").second.starts_with("T");
}

} // namespace offloadkit

// Logs the programs that a tool starts, and sends them to the relay where they may be stages.
#include "trace/hook.h"

#include <alloca.h>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace offloadkit;
using namespace offloadkit::trace;

namespace {

[[gnu::constructor]] void start() {
  // However the engine dies, no tool outlives it to write into the next build.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number.
  const auto *path = reinterpret_cast<const char *>(getauxval(AT_EXECFN));
  char first[2] = {};
  const long file = kernel(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  kernel(SYS_read, file, first, sizeof first);
  kernel(SYS_close, file);
  if (first[0] == '#' && first[1] == '!')
    enter_script();
  log_current(Access::Start, path);
  // For a script, this is its interpreter.
  char program[PATH_MAX] = {};
  if (syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1) > 0)
    log_current(Access::Read, program);
}

/// `begin` returns only on failure, or else with 0.
template <typename Begin> int counted(Begin begin) {
  log_name(Access::Spawn);
  const int result = begin();
  if (result != 0)
    log_name(Access::Unspawn);
  return result;
}

template <typename Begin> int relayed(const char *path, char *const *argv, Begin begin) {
  log_current(Access::Probe, path);
  const char *relay = variable(relay_variable);
  if (!relay || syscall(SYS_faccessat, AT_FDCWD, path, X_OK) != 0)
    return counted([&] { return begin(path, argv); });
  size_t count = 0;
  while (argv[count])
    ++count;
  auto **longer = static_cast<const char **>(alloca((count + 3) * sizeof(char *)));
  longer[0] = relay;
  longer[1] = path;
  for (size_t i = 0; i <= count; ++i)
    longer[i + 2] = argv[i];
  return counted([&] { return begin(relay, const_cast<char *const *>(longer)); });
}

/// libc searches PATH without passing through the hooks, so the same places are logged here.
void log_search(const char *name) {
  log_name(Access::Variable, "PATH");
  for (const char *folder = variable("PATH"); folder && *folder && !strchr(name, '/');) {
    const int length = strcspn(folder, ":");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
    log_current(Access::Probe, path);
    if (syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0)
      return;
    folder += length + (folder[length] == ':');
  }
}

} // namespace

char **trace::environment() { return environ; }

HOOK(int, execve, (const char *path, char *const *argv, char *const *env)) {
  return relayed(path, argv, [&](const char *program, char *const *arguments) {
    return static_cast<int>(syscall(SYS_execve, program, arguments, env));
  });
}
HOOK(int, execv, (const char *path, char *const *argv)) { return hook_execve(path, argv, environ); }
HOOK(int, execvp, (const char *name, char *const *argv)) {
  log_search(name);
  return counted([&] { return REAL(execvp)(name, argv); });
}
HOOK(int, posix_spawn,
     (pid_t * pid, const char *path, const void *actions, const void *attributes, char *const *argv,
      char *const *env)) {
  return relayed(path, argv, [&](const char *program, char *const *arguments) {
    return REAL(posix_spawn)(pid, program, actions, attributes, arguments, env);
  });
}
HOOK(int, posix_spawnp,
     (pid_t * pid, const char *name, const void *actions, const void *attributes, char *const *argv,
      char *const *env)) {
  log_search(name);
  return counted([&] { return REAL(posix_spawnp)(pid, name, actions, attributes, argv, env); });
}
HOOK(int, system, (const char *command)) {
  log_name(Access::Spawn);
  return REAL(system)(command);
}
HOOK(FILE *, popen, (const char *command, const char *mode)) {
  log_name(Access::Spawn);
  return REAL(popen)(command, mode);
}

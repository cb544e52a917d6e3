#include "trace/log.h"

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

namespace offloadkit::trace {
namespace {

// Hooks are called with no context, so this state is the process's.
std::atomic<int> log_descriptor{-1};
std::atomic<bool> elsewhere{false};

struct KeepErrno {
  int saved = errno;
  ~KeepErrno() { errno = saved; }
};

int open_log() {
  const char *path = variable(log_variable);
  const char *inode = variable(folder_variable);
  if (!path || !inode)
    return -1;
  struct stat here{};
  if (status_at(AT_FDCWD, ".", &here) != 0 || here.st_ino != strtoull(inode, nullptr, 10))
    elsewhere = true;
  const int low = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CLOEXEC);
  // Shells and test harnesses claim the low numbers without asking.
  const int high = syscall(SYS_fcntl, low, F_DUPFD_CLOEXEC, 200);
  if (high >= 0)
    close(low);
  return log_descriptor = high >= 0 ? high : low;
}

int descriptor() { return log_descriptor >= 0 ? log_descriptor.load() : open_log(); }

void append(Event event, const char *prefix, size_t prefix_length, const char *name) {
  const size_t name_length = strlen(name);
  event.length = prefix_length + name_length;
  const iovec parts[] = {{&event, sizeof event},
                         {const_cast<char *>(prefix), prefix_length},
                         {const_cast<char *>(name), name_length}};
  if (writev(descriptor(), parts, 3) < 0 && errno == EBADF)
    (void)!writev(open_log(), parts, 3);
}

bool is_temporary(const char *path) {
  const char *scratch = variable("TMPDIR");
  return scratch && strncmp(path, scratch, strlen(scratch)) == 0;
}

} // namespace

const char *variable(const char *name) {
  const size_t length = strlen(name);
  for (char **entry = environ; entry && *entry; ++entry)
    if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
      return *entry + length + 1;
  return nullptr;
}

int status_at(int folder, const char *path, struct stat *status, int flags) {
  return syscall(SYS_newfstatat, folder, path, status, flags);
}

void log_name(Access access, const char *name) {
  const KeepErrno keep;
  append({.access = access}, "", 0, name);
}

void log_path(Access access, int folder, const char *path, int error, const struct stat *status) {
  const KeepErrno keep;
  if (!path || !*path || descriptor() < 0)
    return;
  Event event{.error = error, .access = access};
  if (status) {
    event.stamp = stamp_of(*status);
    event.mode = status->st_mode;
    if (access == Access::Read && S_ISREG(status->st_mode) && !is_temporary(path))
      settle(event.stamp);
  }
  char prefix[PATH_MAX];
  long length = 0;
  if (*path != '/' && (folder != AT_FDCWD || elsewhere)) {
    char link[40] = "/proc/self/cwd";
    if (folder != AT_FDCWD)
      snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
    length = syscall(SYS_readlinkat, AT_FDCWD, link, prefix, sizeof prefix - 1);
    if (length < 0) {
      event.error = EIO;
      length = 0;
    }
    prefix[length++] = '/';
  }
  append(event, prefix, length, path);
}

void log_current(Access access, const char *path, int folder) {
  const KeepErrno keep;
  struct stat status{};
  const bool found = status_at(folder, path, &status) == 0;
  log_path(access, folder, path, found ? 0 : errno, found ? &status : nullptr);
}

void leave_folder() { elsewhere = true; }

} // namespace offloadkit::trace

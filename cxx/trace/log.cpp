#include "trace/log.h"

#include <atomic>
#include <cerrno>
#include <climits>
#include <sys/uio.h>

namespace offloadkit::trace {
namespace {

// Hooks are called with no context, so this state is the process's.
std::atomic<int> log_descriptor{-1};
std::atomic<bool> elsewhere{false}, in_script{false};

size_t length_of(const char *text) {
  size_t length = 0;
  while (text[length])
    ++length;
  return length;
}

/// What follows `prefix` in `text`, or null.
const char *after(const char *prefix, const char *text) {
  for (; *prefix; ++prefix, ++text)
    if (*prefix != *text)
      return nullptr;
  return text;
}

/// Writes `number` before `end`, and gives its first digit.
char *spell(uint64_t number, char *end) {
  do
    *--end = static_cast<char>('0' + number % 10);
  while (number /= 10);
  return end;
}

int open_log() {
  const char *path = variable(log_variable);
  const char *inode = variable(folder_variable);
  if (!path || !inode)
    return -1;
  struct stat here;
  char digits[24];
  digits[23] = 0;
  const char *rest = status_at(AT_FDCWD, ".", &here) == 0
                         ? after(spell(here.st_ino, digits + 23), inode)
                         : nullptr;
  if (!rest || *rest)
    elsewhere = true;
  const long low = kernel(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CLOEXEC);
  // Shells and test harnesses claim the low numbers without asking.
  const long high = kernel(SYS_fcntl, low, F_DUPFD_CLOEXEC, 200);
  if (high >= 0)
    kernel(SYS_close, low);
  return log_descriptor = high >= 0 ? high : low;
}

int descriptor() { return log_descriptor >= 0 ? log_descriptor.load() : open_log(); }

void append(Event &event, const char *prefix, size_t prefix_length, const char *name) {
  const size_t name_length = length_of(name);
  event.length = prefix_length + name_length;
  event.by_script = in_script;
  const iovec parts[] = {{&event, sizeof event},
                         {const_cast<char *>(prefix), prefix_length},
                         {const_cast<char *>(name), name_length}};
  if (kernel(SYS_writev, descriptor(), parts, 3) == -EBADF)
    kernel(SYS_writev, open_log(), parts, 3);
}

/// Gives the length of the folder's path, or a negative number.
long path_of(int folder, char (&path)[PATH_MAX]) {
  if (folder == AT_FDCWD)
    return kernel(SYS_readlinkat, AT_FDCWD, "/proc/self/cwd", path, PATH_MAX - 1);
  const long links = kernel(SYS_openat, AT_FDCWD, "/proc/self/fd", O_PATH | O_CLOEXEC);
  char digits[24];
  digits[23] = 0;
  const long length = kernel(SYS_readlinkat, links, spell(folder, digits + 23), path, PATH_MAX - 1);
  kernel(SYS_close, links);
  return length;
}

bool is_temporary(const char *path) {
  const char *scratch = variable("TMPDIR");
  return scratch && after(scratch, path);
}

} // namespace

const char *variable(const char *name) {
  for (char **entry = environment(); entry && *entry; ++entry)
    if (const char *rest = after(name, *entry); rest && *rest == '=')
      return rest + 1;
  return nullptr;
}

int status_at(int folder, const char *path, struct stat *status, int flags) {
  return -kernel(SYS_newfstatat, folder, path, status, flags);
}

void log_name(Access access, const char *name) {
  Event event{.access = access};
  append(event, "", 0, name);
}

void log_path(Access access, int folder, const char *path, int error, const struct stat *status) {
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
    if ((length = path_of(folder, prefix)) < 0) {
      event.error = EIO;
      length = 0;
    }
    prefix[length++] = '/';
  }
  append(event, prefix, length, path);
}

void log_current(Access access, const char *path, int folder) {
  struct stat status;
  const int error = status_at(folder, path, &status);
  log_path(access, folder, path, error, error ? nullptr : &status);
}

void enter_script() { in_script = true; }

void leave_folder() { elsewhere = true; }

} // namespace offloadkit::trace

// Logs the files, variables and clock that a tool consults, and the files that it writes.
#include "trace/hook.h"

#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstring>

using namespace offloadkit;
using namespace offloadkit::trace;

namespace {

int opened(int descriptor, int folder, const char *path, int flags) {
  const int error = descriptor < 0 ? errno : 0;
  struct stat status{};
  const bool known = descriptor >= 0 && status_at(descriptor, "", &status, AT_EMPTY_PATH) == 0;
  Access access = Access::Read;
  if ((flags & O_TMPFILE) == O_TMPFILE || (flags & O_PATH))
    access = Access::Probe;
  else if ((flags & O_ACCMODE) != O_RDONLY)
    access = (flags & O_EXCL) ? Access::Create : (flags & O_TRUNC) ? Access::Write : Access::Update;
  log_path(access, folder, path, error, known ? &status : nullptr);
  return descriptor;
}

FILE *opened(FILE *file, const char *path, const char *mode) {
  int flags = *mode == 'r' && !strchr(mode, '+') ? O_RDONLY : O_RDWR;
  if (*mode == 'w')
    flags |= O_TRUNC;
  opened(file ? fileno(file) : -1, AT_FDCWD, path, flags);
  return file;
}

mode_t creation_mode(int flags, va_list rest) {
  return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

int probed(int result, int folder, const char *path) {
  log_current(Access::Probe, path, folder);
  return result;
}

// Since 2.33 libc hides its old entry points from dlsym, so these go straight to the kernel.
int probe(int folder, const char *path, struct stat *status, int flags) {
  const int error = status_at(folder, path, status, flags);
  if (flags & AT_SYMLINK_NOFOLLOW)
    log_current(Access::Probe, path, folder);
  else
    log_path(Access::Probe, folder, path, error, error ? nullptr : status);
  if (error)
    errno = error;
  return error ? -1 : 0;
}

int changed(int result, Access access, const char *path, int folder = AT_FDCWD) {
  log_path(access, folder, path, result < 0 ? errno : 0);
  return result;
}

template <typename Result> Result resolved(Result result, const char *path) {
  log_current(Access::Resolve, path);
  return result;
}

} // namespace

// libc has each of these twice, with and without "64".
#define FILE_HOOKS(bits)                                                                           \
  HOOK(int, openat##bits, (int folder, const char *path, int flags, ...)) {                        \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    const mode_t mode = creation_mode(flags, rest);                                                \
    va_end(rest);                                                                                  \
    return opened(REAL(openat##bits)(folder, path, flags, mode), folder, path, flags);             \
  }                                                                                                \
  HOOK(int, open##bits, (const char *path, int flags, ...)) {                                      \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    const mode_t mode = creation_mode(flags, rest);                                                \
    va_end(rest);                                                                                  \
    return opened(REAL(open##bits)(path, flags, mode), AT_FDCWD, path, flags);                     \
  }                                                                                                \
  HOOK(int, __open##bits##_2, (const char *path, int flags)) { return hook_open(path, flags); }    \
  HOOK(int, __openat##bits##_2, (int folder, const char *path, int flags)) {                       \
    return hook_openat(folder, path, flags);                                                       \
  }                                                                                                \
  HOOK(int, creat##bits, (const char *path, mode_t mode)) {                                        \
    return hook_open(path, O_CREAT | O_WRONLY | O_TRUNC, mode);                                    \
  }                                                                                                \
  HOOK(FILE *, fopen##bits, (const char *path, const char *mode)) {                                \
    return opened(REAL(fopen##bits)(path, mode), path, mode);                                      \
  }                                                                                                \
  HOOK(FILE *, freopen##bits, (const char *path, const char *mode, FILE *file)) {                  \
    return opened(REAL(freopen##bits)(path, mode, file), path, mode);                              \
  }                                                                                                \
  HOOK(int, mkstemp##bits, (char *path)) {                                                         \
    return changed(REAL(mkstemp##bits)(path), Access::Create, path);                               \
  }                                                                                                \
  HOOK(int, mkstemps##bits, (char *path, int suffix)) {                                            \
    return changed(REAL(mkstemps##bits)(path, suffix), Access::Create, path);                      \
  }                                                                                                \
  HOOK(int, mkostemp##bits, (char *path, int flags)) {                                             \
    return changed(REAL(mkostemp##bits)(path, flags), Access::Create, path);                       \
  }                                                                                                \
  HOOK(int, stat##bits, (const char *path, struct stat *status)) {                                 \
    return probe(AT_FDCWD, path, status, 0);                                                       \
  }                                                                                                \
  HOOK(int, lstat##bits, (const char *path, struct stat *status)) {                                \
    return probe(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);                                     \
  }                                                                                                \
  HOOK(int, fstatat##bits, (int folder, const char *path, struct stat *status, int flags)) {       \
    return probe(folder, path, status, flags);                                                     \
  }                                                                                                \
  HOOK(int, __xstat##bits, (int, const char *path, struct stat *status)) {                         \
    return hook_stat(path, status);                                                                \
  }                                                                                                \
  HOOK(int, __lxstat##bits, (int, const char *path, struct stat *status)) {                        \
    return hook_lstat(path, status);                                                               \
  }                                                                                                \
  HOOK(int, __fxstatat##bits,                                                                      \
       (int, int folder, const char *path, struct stat *status, int flags)) {                      \
    return probe(folder, path, status, flags);                                                     \
  }                                                                                                \
  HOOK(int, glob##bits, (const char *pattern, int flags, void *handler, void *found)) {            \
    const char *slash = strrchr(pattern, '/');                                                     \
    char folder[PATH_MAX] = ".";                                                                   \
    if (slash)                                                                                     \
      snprintf(folder, sizeof folder, "%.*s", static_cast<int>(slash - pattern), pattern);         \
    log_current(Access::List, folder);                                                             \
    return REAL(glob##bits)(pattern, flags, handler, found);                                       \
  }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): libc chose the names.
FILE_HOOKS()
FILE_HOOKS(64)

HOOK(char *, __realpath_chk, (const char *path, char *result, size_t size)) {
  return resolved(REAL(__realpath_chk)(path, result, size), path);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

HOOK(char *, canonicalize_file_name, (const char *path)) {
  return resolved(REAL(canonicalize_file_name)(path), path);
}
// dlsym may answer with the oldest realpath, which cannot allocate its result.
HOOK(char *, realpath, (const char *path, char *result)) {
  return result ? hook___realpath_chk(path, result, PATH_MAX) : hook_canonicalize_file_name(path);
}
HOOK(long, readlink, (const char *path, char *result, size_t size)) {
  return resolved(REAL(readlink)(path, result, size), path);
}

HOOK(int, statx, (int folder, const char *path, int flags, unsigned mask, void *status)) {
  return probed(REAL(statx)(folder, path, flags, mask, status), folder, path);
}
HOOK(int, access, (const char *path, int mode)) {
  return probed(REAL(access)(path, mode), AT_FDCWD, path);
}
HOOK(int, eaccess, (const char *path, int mode)) {
  return probed(REAL(eaccess)(path, mode), AT_FDCWD, path);
}
HOOK(int, euidaccess, (const char *path, int mode)) { return hook_eaccess(path, mode); }
HOOK(int, faccessat, (int folder, const char *path, int mode, int flags)) {
  return probed(REAL(faccessat)(folder, path, mode, flags), folder, path);
}
HOOK(void *, opendir, (const char *path)) {
  log_current(Access::List, path);
  return REAL(opendir)(path);
}

HOOK(int, rename, (const char *from, const char *to)) {
  return changed(REAL(rename)(from, to), Access::Write, to);
}
HOOK(int, renameat, (int source, const char *from, int folder, const char *to)) {
  return changed(REAL(renameat)(source, from, folder, to), Access::Write, to, folder);
}
HOOK(int, renameat2, (int source, const char *from, int folder, const char *to, unsigned flags)) {
  return changed(REAL(renameat2)(source, from, folder, to, flags), Access::Write, to, folder);
}
HOOK(int, link, (const char *from, const char *to)) {
  log_current(Access::Read, from);
  return changed(REAL(link)(from, to), Access::Write, to);
}
HOOK(int, symlink, (const char *from, const char *to)) {
  return changed(REAL(symlink)(from, to), Access::Update, to);
}
HOOK(int, unlink, (const char *path)) { return changed(REAL(unlink)(path), Access::Remove, path); }
HOOK(int, remove, (const char *path)) { return changed(REAL(remove)(path), Access::Remove, path); }

HOOK(int, connect, (int socket, const void *address, unsigned size)) {
  log_name(Access::Connect);
  return REAL(connect)(socket, address, size);
}

HOOK(int, chdir, (const char *path)) {
  leave_folder();
  return REAL(chdir)(path);
}
HOOK(int, fchdir, (int folder)) {
  leave_folder();
  return REAL(fchdir)(folder);
}

HOOK(const char *, getenv, (const char *name)) {
  log_name(Access::Variable, name);
  return variable(name);
}
HOOK(const char *, secure_getenv, (const char *name)) { return hook_getenv(name); }

// Clang calls these only to expand __DATE__, __TIME__ and __TIMESTAMP__, however they are spelt.
HOOK(tm *, localtime, (const time_t *time)) {
  log_name(Access::Clock);
  return REAL(localtime)(time);
}
HOOK(tm *, localtime_r, (const time_t *time, tm *result)) {
  log_name(Access::Clock);
  return REAL(localtime_r)(time, result);
}

// Appends events to the log of the stage that this process belongs to.
//
// Safe in any thread, after vfork and before constructors have run. Nothing here calls libc,
// so errno stays as it is.
#pragma once

#include "trace/protocol.h"

#include <fcntl.h>

namespace offloadkit::trace {

/// Each program that logs defines this.
char **environment();
const char *variable(const char *name);
/// Gives 0 or the number of the error.
int status_at(int folder, const char *path, struct stat *status, int flags = 0);

void log_name(Access access, const char *name = "");
/// Logs a use of `path` that ended with `error`, or with success on the file that `status` shows.
void log_path(Access access, int folder, const char *path, int error,
              const struct stat *status = nullptr);
/// Logs a use of `path` together with what is there now.
void log_current(Access access, const char *path, int folder = AT_FDCWD);
/// Marks all later events as those of a script.
void enter_script();
/// From now on, relative paths no longer start at the stage's folder.
void leave_folder();

} // namespace offloadkit::trace

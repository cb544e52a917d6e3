// What the engine and the code that it loads into tools say to each other.
//
// A traced process appends one Event, followed by a name, for everything that it learns from
// outside or leaves behind. This header is compiled into other people's programs, so it needs
// no library.
#pragma once

#include "trace/kernel.h"

#include <cstdint>
#include <ctime>
#include <sys/stat.h>

namespace offloadkit {

/// The path of the log to append to.
constexpr const char *log_variable = "OFFLOADKIT_TRACE_LOG";
/// The inode of the stage's working folder, to which relative names in the log refer.
constexpr const char *folder_variable = "OFFLOADKIT_TRACE_FOLDER";
/// If set, the program to start in place of each child, and the socket that it reports to.
constexpr const char *relay_variable = "OFFLOADKIT_TRACE_RELAY";
constexpr const char *socket_variable = "OFFLOADKIT_TRACE_SOCKET";

/// Changes whenever a file's content does. Unlike the time of modification, `changed` cannot be
/// set back.
struct Stamp {
  uint64_t device = 0, inode = 0, size = 0;
  int64_t modified = 0, changed = 0;
  bool operator==(const Stamp &) const = default;
};

inline int64_t nanoseconds(const timespec &time) {
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

inline Stamp stamp_of(const struct stat &status) {
  return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
          nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

/// Returns once any further write would change the stamp. File times advance in ticks, so two
/// writes within one tick would otherwise look like one.
inline void settle(const Stamp &stamp) {
  constexpr int64_t second = 1'000'000'000;
  const int64_t tick_end = stamp.changed + (stamp.changed % second == 0 ? second : 0);
  for (;;) {
    timespec now{};
    kernel(SYS_clock_gettime, CLOCK_REALTIME_COARSE, &now);
    const int64_t left = tick_end - nanoseconds(now);
    if (left < 0 || left > 2 * second)
      return;
    const timespec pause{0, 500'000};
    kernel(SYS_nanosleep, &pause);
  }
}

enum class Access : uint8_t {
  Start,    ///< A traced program began. The name is the path that it was started by.
  Spawn,    ///< A program is about to begin. One that never says Start escaped the trace.
  Unspawn,  ///< It could not begin after all.
  Read,     ///< Opened for reading.
  Probe,    ///< Asked for, but not opened.
  List,     ///< A folder's names were read.
  Resolve,  ///< Symbolic links were followed by hand.
  Create,   ///< Made where nothing was.
  Write,    ///< Made anew.
  Update,   ///< Changed in place.
  Remove,   ///< Deleted.
  Library,  ///< The loader looked for this file name.
  Variable, ///< An environment variable was read.
  Connect,  ///< A socket was connected.
  Clock,    ///< The time was turned into a date.
};

struct Event {
  Stamp stamp;
  uint32_t mode = 0;
  int32_t error = 0;
  uint32_t length = 0; ///< Of the name that follows.
  Access access = Access::Start;
  uint8_t by_script = 0; ///< The process is a script's interpreter.
};

/// The engine's answer to a relay, followed by the stage's standard output and standard error.
struct Reply {
  uint64_t out_length = 0, err_length = 0;
  int32_t exit_code = 0, signal = 0;
  bool declined = false; ///< The program is no stage: the relay becomes it.
};

} // namespace offloadkit

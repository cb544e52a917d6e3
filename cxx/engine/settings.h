// How the engine works, and the variables that say so.
#pragma once

#include "cache/sharing.h"
#include "run/environment.h"

#include "llvm/Support/Error.h"

namespace offloadkit {

struct Settings {
  std::string cache_folder;
  uint64_t cache_limit = uint64_t(10) << 30;
  bool cache = true;
  Sharing sharing;
  /// Gives up every shortcut that can change a byte.
  bool exact = false;
  unsigned jobs = 1;
  /// Seconds for one stage, or 0 for no limit.
  double time_limit = 0;
  /// Bytes for all running stages together, or 0 for what is available.
  uint64_t memory = 0;

  /// A file through which several processes share exactly `jobs` places, or empty.
  std::string pool;
  /// From whoever sees many launchers: how many commands have the same flags as this one, or 0.
  unsigned peers = 0;
  /// MAKEFLAGS, in a launcher that another's build tool started.
  std::string makeflags;
  /// Has the driver report a stage's crash in its own words, which takes a second run.
  bool repeat_crashes = false;

  static llvm::Expected<Settings> from(const Environment &environment);
};

/// Reads "500M", "2 GiB" or "1.5g". All units are powers of 1024.
llvm::Expected<uint64_t> parse_size(llvm::StringRef text);

} // namespace offloadkit

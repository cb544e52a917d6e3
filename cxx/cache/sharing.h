// Which shared store there is, if any, and how to reach it.
#pragma once

#include <string>
#include <vector>

namespace offloadkit {

constexpr const char *store_variable = "OFFLOADKIT_SHARED_CACHE";
constexpr const char *patience_variable = "OFFLOADKIT_SHARED_CACHE_TIMEOUT";
/// The process whose build this is. It says what went wrong and awaits the uploads, so others
/// don't.
constexpr const char *owner_variable = "OFFLOADKIT_SHARED_CACHE_OWNER";
/// The socket of the owner's carrier, for a process that is not to see the store's credentials.
constexpr const char *carrier_variable = "OFFLOADKIT_SHARED_CACHE_CARRIER";

struct Sharing {
  /// An absolute path or a URL. It may hold credentials, so only the carrier is told.
  std::string store;
  std::string socket;
  bool read_only = false;
  /// The seconds that a slow store may cost the whole build.
  double patience = 10;
  /// The command line that starts offloadkit, in a process that may last through many commands.
  /// Empty in the launcher.
  std::vector<std::string> offloadkit;

  bool enabled() const { return !store.empty() || !socket.empty(); }
};

} // namespace offloadkit

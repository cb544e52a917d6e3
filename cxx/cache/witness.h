// Finds out what is so. One function serves both to record a fact and to check it, so the two
// cannot disagree. Safe to use from many threads.
#pragma once

#include "cache/fact.h"
#include "cache/once.h"
#include "cache/store.h"

#include "llvm/ADT/StringMap.h"

#include <shared_mutex>

namespace offloadkit {

class Witness {
public:
  /// Digests of large files, such as compilers, are kept in `store` under their stamps.
  explicit Witness(Store &store) : store(store) {}

  /// From now on `holds` looks at each path once. A file that is edited later then counts as edited
  /// after the build, which the next build notices.
  void take_snapshot() { snapshot = true; }
  /// Exempts a file that the build has just written.
  void forget(const std::string &path);

  /// The fact as it is now.
  Fact observe(Fact::Kind kind, const std::string &name, const Site &site);
  /// The same for a file, if it still has the stamp with which a program read it.
  std::optional<Fact> observe_read(const std::string &name, const Stamp &stamp, const Site &site);
  /// A file that was only touched gets its new stamp in `fact`.
  bool holds(Fact &fact, const Site &site);
  /// Says how a fact that no longer holds has changed: "include/rate.hpp changed".
  std::string explain(const Fact &fact, const Site &site);

  static const char *type_of(uint32_t mode);
  /// As it is now, whatever the snapshot says. Empty if the file is absent.
  static Stamp stamp(const std::string &path) { return look(path).stamp; }
  /// Below this, reading a file costs no more than reading what the store knows of it.
  static constexpr uint64_t large_file = 256 << 10;

private:
  struct Status {
    uint32_t mode = 0;
    Stamp stamp;
  };
  static Status look(const std::string &path);
  Status recall(const Fact &fact, const Site &site);
  /// Empty if the file cannot be read, or does not have `stamp` from start to end.
  std::string content(const std::string &path, const Stamp &stamp);

  Store &store;
  bool snapshot = false;
  std::shared_mutex statuses_mutex;
  llvm::StringMap<Status> statuses;
  Once<std::string> digests;
};

} // namespace offloadkit

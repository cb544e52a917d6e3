// What stages did the last time. It only explains and predicts; no result depends on it.
#pragma once

#include "cache/results.h"

#include <mutex>

namespace offloadkit {

class History {
public:
  History(Store &store, Results &results) : store(store), results(results) {}

  /// `identity` names a stage's place in a project, whatever its arguments and inputs are.
  std::string reason(const std::string &identity, const Key &key, const Site &site);
  /// The bytes that a stage should claim out of `budget`.
  uint64_t claim(const std::string &identity, const Arguments &argv, const Role &role,
                 uint64_t budget);
  void note(const std::string &identity, const Key &key, const Arguments &argv, const Role &role,
            const Outcome &outcome);

private:
  uint64_t peak_of_class(const std::string &name);

  Store &store;
  Results &results;
  std::mutex mutex;
  llvm::StringMap<uint64_t> peaks;
};

} // namespace offloadkit

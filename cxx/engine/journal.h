// A folder in which launchers leave the records of their commands, for whoever started the build.
//
// A later command for the same output replaces the earlier one's record. The files are as
// disposable as the cache's, and one that another release wrote is passed over.
#pragma once

#include "engine/engine.h"

namespace offloadkit {

class Journal {
public:
  explicit Journal(std::string folder) : folder(std::move(folder)) {}
  /// The user's own, which holds the commands that have failed and not succeeded since.
  static Journal of_failures(const Environment &environment);

  void note(const Job &job, const Record &record) const;
  void forget(const Job &job, const Record &record) const;
  /// Removes all but the newest `count` records.
  void trim(size_t count) const;
  /// In the order in which the commands ended. Their temporary files are gone.
  std::vector<Record> read() const;

private:
  std::string path(const Job &job, const Record &record) const;
  std::string folder;
};

} // namespace offloadkit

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

  /// `seen` is what the command's output rests on, if that is known.
  void note(const Job &job, const Record &record, const Observation *seen = nullptr) const;
  void forget(const Job &job, const Record &record) const;
  /// Removes all but the newest `count` records.
  void trim(size_t count) const;
  /// In the order in which the commands ended. Their temporary files are gone.
  /// One that started before `since` has the form of a command that was up to date.
  std::vector<Record> read(double since = 0) const;
  /// Removes and returns the records of the commands that failed, or whose output might be another
  /// if they ran now in `environment`. A build tool, which goes by times, misses some of these.
  std::vector<Record> expire(Witness &witness, const Environment &environment) const;

private:
  std::string path(const Job &job, const Record &record) const;
  std::string folder;
};

} // namespace offloadkit

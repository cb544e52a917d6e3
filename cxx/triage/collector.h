// Joins recognised lines into failures, and keeps one failure for each signature.
//
// A failure stays open for a while, because what follows it says more: a stack dump gives the pass,
// and the driver the program. Several may be open at once, since jobs interleave. Memory is
// bounded.
#pragma once

#include "triage/failure.h"

#include <llvm/ADT/StringMap.h>

#include <array>
#include <deque>
#include <optional>

namespace offloadkit {

/// Distinct failures, in the order in which they first appear.
class FailureSet {
public:
  /// Signs the failure and stores it, or counts it if it is known.
  void add(Failure failure, llvm::StringRef identity);

  std::vector<Failure> failures;
  /// How many failures were dropped because the set had reached its size.
  std::size_t omitted = 0;

private:
  llvm::StringMap<std::size_t> positions;
  std::array<std::size_t, static_cast<std::size_t>(FailureKind::Other) + 1> of_kind{};
  std::size_t bytes = 0;
};

/// What one line says. It becomes a failure, or is merged into an open one.
struct Sighting {
  Failure failure;
  std::string identity;
};

class Collector {
public:
  /// Each of these takes a line of the role of that name.
  void error(Sighting line);
  void hint(Sighting line);
  void dump(Sighting line, bool opens);
  void detail(const Sighting &line);
  void death(const Sighting &line);
  void blame(Sighting line);
  void job(Sighting line);
  void verdict(Sighting line);

  /// Takes a line that no pattern knows, and that may go on the message before it.
  void unknown(llvm::StringRef line);
  /// Counts a line of the log. Failures close as they grow old.
  void advance();
  /// Closes everything, at the end of a log.
  void finish();

  FailureSet closed;

private:
  struct Open : Sighting {
    std::size_t seen = 0; ///< The number of its latest line.
    bool has_dump = false, echoed = false, dead = false, blamed = false;
  };
  Open &start(Sighting line);
  void merge(Open &entry, const Failure &line);
  void close_oldest();
  void end_job();

  std::deque<Open> open;
  std::optional<Sighting> unexplained; ///< A job or a hint that no error has followed yet.
  std::size_t now = 0, following = 0;
  bool explained = false;
};

} // namespace offloadkit

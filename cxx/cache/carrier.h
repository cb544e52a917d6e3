// The way to the shared store: a socket, behind which one process moves bytes for the whole build.
//
// The carrier is started on first use and ends by itself (see python/offloadkit/sharing). It alone
// touches the store, so nothing here can hang on one, and it alone decides when to give up on it.
// Every failure is a miss. Safe to use from many threads.
#pragma once

#include "cache/owner.h"
#include "cache/sharing.h"
#include "run/interrupt.h"

#include <mutex>

namespace offloadkit {

class Carrier {
public:
  Carrier(Sharing sharing, const Interrupt &interrupt)
      : sharing(std::move(sharing)), interrupt(interrupt) {}

  /// Waiting for `worth` seconds is no worse than running the stage, so it is not held against the
  /// store.
  std::optional<std::string> get(const std::string &name, double worth);
  /// Takes names and contents in turn, and returns before they are uploaded, in that order.
  bool put(std::vector<std::string> files);
  bool takes_uploads() const { return !troubled; }
  /// Awaits the uploads of the build so far and reports any trouble, unless the build is another's.
  void finish();
  /// The same at the end of a launcher, unless that would hold up a build that goes on.
  void finish_command(bool compiles_only);

  /// Starts the carrier, and gives its socket.
  std::string start();
  /// What is wrong with the store, or empty if it answers.
  std::string check();

private:
  /// What the carrier says: why it has given up, whether this is the first to hear that, and data.
  struct Answer {
    std::string trouble;
    bool news = false;
    std::optional<std::string> bytes;
  };
  Answer ask(std::vector<std::string> request, double seconds);
  void locate();
  Descriptor connect(bool may_start);
  void spawn(const Descriptor &listener) const;
  Answer give_up();

  const Sharing sharing;
  const Interrupt &interrupt;
  std::once_flag located;
  Owner owner;
  std::string folder, name;
  std::atomic<bool> gone = false, troubled = false;
  std::mutex mutex;
  /// Keeps the carrier from ending while a long stage runs.
  Descriptor presence;
};

} // namespace offloadkit

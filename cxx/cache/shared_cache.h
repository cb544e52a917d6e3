// The results of stages in a store that others use too. It only ever fills the local cache, and is
// filled from it. Safe to use from many threads.
//
// The store holds two kinds of file. KEY.results has a few portable entries, and DIGEST.parcel the
// outputs of one. Both are compressed, and checked when read. Two that write one key at once lose
// one of their entries.
#pragma once

#include "cache/carrier.h"
#include "cache/portable.h"

#include "llvm/Support/ThreadPool.h"

namespace offloadkit {

class SharedCache {
public:
  SharedCache(const Sharing &sharing, bool exact, Store &store, Witness &witness,
              const Interrupt &interrupt);

  bool enabled() const { return in_use; }

  struct Lookup {
    Passage passage;
    /// What the store has under the key, to which a new result is added.
    std::vector<PortableEntry> entries;
    /// A result that holds here. Its blobs are in the local cache.
    std::optional<Entry> found;
  };
  /// Null if the stage is not shared.
  std::shared_ptr<Lookup> look_up(const Key &key, const Arguments &argv, const Role &role,
                                  const Site &site);
  /// Shares a result that the local cache has just kept. Returns at once.
  void offer(std::shared_ptr<Lookup> lookup, Entry entry);

  /// Hands the last offers to the carrier, and gives what was done since the previous call.
  SharedTally settle();
  /// For a launcher that is about to exit: see Carrier.
  void finish_command(bool compiles_only);

private:
  bool fetch_outputs(const Passage &passage, const PortableEntry &sent, Entry &entry);
  void send(Lookup &lookup, const Entry &entry);

  const bool in_use, read_only, exact;
  Store &store;
  Witness &witness;
  Carrier carrier;
  InputScanner scanner{store};
  std::mutex mutex;
  SharedTally tally;
  /// Made by the first offer.
  std::optional<llvm::StdThreadPool> sender;
};

/// Lets a command put off what only a front end that really runs has a use for.
class FrontEndWatch {
public:
  /// Only the first call counts.
  void settle(bool one_runs) {
    std::call_once(once, [&] { promise.set_value(one_runs); });
  }
  bool one_runs() const { return std::shared_future(outcome).get(); }

private:
  std::once_flag once;
  std::promise<bool> promise;
  std::shared_future<bool> outcome = promise.get_future();
};

} // namespace offloadkit

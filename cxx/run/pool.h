// The budget of cores and memory, which all of one user's offloadkit processes share.
//
// A stage holds a place only while it runs. A process has at most `jobs` places. It gets a second
// one only while the machine has a core to spare, and any only while the claims on memory fit, or
// no other place is held. Places are locks in a file, so those of a dead process free themselves.
#pragma once

#include "run/bell.h"
#include "run/interrupt.h"
#include "run/jobserver.h"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>

namespace offloadkit {

class Pool {
public:
  /// The claim that waits until nothing else runs, and keeps everything else waiting.
  static constexpr uint64_t everything = uint64_t(1) << 52;
  /// Gives the bytes that a stage claims, from the bytes that there are in all. It is asked again
  /// while the stage waits, since what is known of similar stages grows.
  using Claim = std::function<uint64_t(uint64_t budget)>;

  class Place {
  public:
    Place(Place &&other) noexcept
        : pool(std::exchange(other.pool, nullptr)), slot(other.slot), crowded(other.crowded) {}
    Place &operator=(Place other) noexcept;
    ~Place();
    /// Changes the claim on memory, unless that would mean waiting.
    bool resize(const Claim &claim);
    /// Whether another place was held when this one was taken, or is now.
    bool had_company() const;

  private:
    friend class Pool;
    Place(Pool *pool, size_t slot, bool crowded) : pool(pool), slot(slot), crowded(crowded) {}
    Pool *pool;
    size_t slot;
    bool crowded;
  };

  struct Limits {
    unsigned jobs = 1;
    /// With 0, the budget is what the machine has available.
    uint64_t memory = 0;
    /// Makes `jobs` the limit for all processes together.
    bool strict = false;
    /// Under a jobserver that this names, each place but the first takes one of its tokens.
    std::string makeflags;
  };
  Pool(const std::string &path, const Limits &limits, const Interrupt &interrupt);

  /// Higher priorities are served first. Returns nothing if interrupted.
  std::optional<Place> acquire(double priority, const Claim &claim);
  /// Whether `count` places are free and nobody is waiting for them.
  bool has_room(unsigned count);

private:
  class Ledger;
  std::optional<Place> try_acquire(const Claim &claim);

  Descriptor file;
  /// Rings when a place or some memory is given up, in any process.
  Bell bell;
  Limits limits;
  unsigned cores;
  const Interrupt &interrupt;
  std::unique_ptr<Jobserver> jobserver;

  std::mutex mutex;
  std::condition_variable changed;
  std::vector<uint64_t> own; ///< This process's claim in each slot.
  unsigned held = 0;
  uint64_t tickets = 0;
  std::set<std::pair<double, uint64_t>> queue;
};

/// The cores that this process may use.
unsigned usable_cores();

} // namespace offloadkit

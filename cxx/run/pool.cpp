#include "run/pool.h"

#include "run/memory.h"
#include "run/process.h"

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

namespace offloadkit {
namespace {

constexpr size_t slots = 1024;

} // namespace

/// The pool's file, locked and read: the budget, the claim in each slot, then each holder. A claim
/// counts only while the byte with its slot's number is locked. Without a file, only this process
/// counts.
class Pool::Ledger {
public:
  explicit Ledger(Pool &pool) : pool(pool) {
    pool.file.lock(0, true);
    (void)!pread(pool.file.get(), words.data(), sizeof words, 0);
    for (size_t slot = 1; slot < slots; ++slot) {
      if (pool.own[slot] || !words[slot] || !pool.file.locked_by_another(slot))
        words[slot] = pool.own[slot];
      if (words[slot] && (pool.own[slot] || !is_stopped(words[slots + slot]))) {
        ++holders;
        claimed += words[slot];
      }
    }
  }
  ~Ledger() { pool.file.unlock(0); }

  /// While stages run, what is available leaves out their memory, so the earlier figure stands.
  uint64_t budget() {
    if (pool.limits.memory)
      return pool.limits.memory;
    words[0] = std::max(holders ? words[0] : 0, std::min(available_memory(), everything - 1));
    return words[0];
  }

  size_t free_slot() const {
    return std::find(words.begin() + 1, words.begin() + slots, 0) - words.begin();
  }

  void write(size_t slot, uint64_t claim) {
    words[slot] = pool.own[slot] = std::max<uint64_t>(claim, 1);
    words[slots + slot] = getpid();
    pool.file.lock(slot, false);
    (void)!pwrite(pool.file.get(), words.data(), sizeof words, 0);
  }

  unsigned holders = 0;
  uint64_t claimed = 0;

private:
  Pool &pool;
  std::array<uint64_t, 2 * slots> words{};
};

Pool::Pool(const std::string &path, const Limits &limits, const Interrupt &interrupt)
    : file(Descriptor::open(path, O_RDWR | O_CREAT, 0600)),
      bell(file, 2 * slots * sizeof(uint64_t)), limits(limits),
      cores(limits.strict ? limits.jobs : usable_cores()), interrupt(interrupt),
      jobserver(Jobserver::join(limits.makeflags)), own(slots) {}

std::optional<Pool::Place> Pool::try_acquire(const Claim &claim) {
  if (held >= limits.jobs)
    return std::nullopt;
  Ledger ledger(*this);
  const size_t slot = ledger.free_slot();
  if (slot == slots || ((held || limits.strict) && ledger.holders >= std::max(limits.jobs, cores)))
    return std::nullopt;
  const uint64_t budget = ledger.budget(), wanted = claim(budget);
  if ((ledger.holders && ledger.claimed + wanted > budget) || (jobserver && !jobserver->hold(held)))
    return std::nullopt;
  ledger.write(slot, wanted);
  ++held;
  return Place(this, slot, ledger.holders > 0);
}

std::optional<Pool::Place> Pool::acquire(double priority, const Claim &claim) {
  std::unique_lock lock(mutex);
  const auto ticket = queue.emplace(-priority, tickets++).first;
  std::optional<Place> place;
  while (!interrupt.requested()) {
    if (ticket != queue.begin()) {
      changed.wait(lock);
      continue;
    }
    const uint32_t heard = bell.rings();
    if ((place = try_acquire(claim)))
      break;
    lock.unlock();
    // Nothing rings for a jobserver's token, a process that died, or an interrupt.
    bell.wait(heard, std::chrono::milliseconds(jobserver ? 20 : 200));
    lock.lock();
  }
  queue.erase(ticket);
  changed.notify_all();
  return place;
}

bool Pool::has_room(unsigned count) {
  const std::lock_guard lock(mutex);
  return queue.empty() && held + count <= limits.jobs && Ledger(*this).holders + count <= cores;
}

Pool::Place &Pool::Place::operator=(Place other) noexcept {
  std::swap(pool, other.pool);
  std::swap(slot, other.slot);
  crowded = other.crowded;
  return *this;
}

Pool::Place::~Place() {
  if (!pool)
    return;
  const std::lock_guard lock(pool->mutex);
  pool->own[slot] = 0;
  pool->file.unlock(slot);
  if (--pool->held && pool->jobserver)
    pool->jobserver->hold(pool->held - 1);
  pool->bell.ring();
}

bool Pool::Place::resize(const Claim &claim) {
  const std::lock_guard lock(pool->mutex);
  Ledger ledger(*pool);
  const uint64_t before = pool->own[slot], budget = ledger.budget(), memory = claim(budget);
  if (memory > before && ledger.holders > 1 && ledger.claimed - before + memory > budget)
    return false;
  ledger.write(slot, memory);
  if (memory < before)
    pool->bell.ring();
  return true;
}

bool Pool::Place::had_company() const {
  const std::lock_guard lock(pool->mutex);
  return crowded || Ledger(*pool).holders > 1;
}

unsigned usable_cores() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                     : sysconf(_SC_NPROCESSORS_ONLN);
}

} // namespace offloadkit

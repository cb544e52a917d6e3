// The cache's folder: small files named by a digest and a suffix, and their upkeep.
//
// Any file may vanish or be damaged at any time, and any write may fail. Each of those is a miss,
// never an error. A store with no folder holds nothing.
#pragma once

#include "cache/codec.h"
#include "run/descriptor.h"

#include <atomic>
#include <cstdint>

namespace offloadkit {

/// The shared store's part. Counts are of lookups and of results.
struct SharedTally {
  uint64_t fetched = 0, missed = 0, sent = 0, bytes_fetched = 0, bytes_sent = 0;
  double saved_seconds = 0;
};

struct Tally {
  uint64_t size = 0, stages_run = 0, stages_reused = 0;
  double saved_seconds = 0;
  SharedTally shared;
};

struct Usage {
  uint64_t size = 0, files = 0;
};

class Store {
public:
  Store(const std::string &folder, uint64_t limit);
  bool enabled() const { return !folder.empty(); }

  template <typename T> std::optional<T> load(llvm::StringRef name) const {
    return decode<T>(read(name), name);
  }
  template <typename T> void save(llvm::StringRef name, const T &value) {
    write(name, encode(value, name));
  }
  /// When the file was last written or used, in nanoseconds, or nothing if there is none.
  std::optional<int64_t> last_use(llvm::StringRef name) const;
  void mark_used(llvm::StringRef name) const;

  /// Files that are named by their content, and are checked against that name when read.
  std::optional<std::string> put_blob(llvm::StringRef bytes);
  std::optional<std::string> get_blob(llvm::StringRef name) const;
  /// Checks the file, and makes `link` lead to it. It must only be read, and may yet be evicted.
  bool lend_blob(llvm::StringRef name, const std::string &link) const;

  /// The right to compute `key`, held until the descriptor closes. Nothing if another has it
  /// and is not suspended. A
  /// store that cannot be written grants it to all.
  std::optional<Descriptor> try_claim(llvm::StringRef key) const;

  /// Adds `work` and what was written since to the tally, and evicts if the store is over its
  /// limit.
  void account(Tally work);
  Tally tally() const;
  Usage usage() const;
  /// Removes the least recently used files until at most `size` bytes remain.
  void prune(uint64_t size);

private:
  std::optional<std::string> read(llvm::StringRef name) const;
  bool write(llvm::StringRef name, llvm::StringRef bytes);
  std::string path(llvm::StringRef name) const;
  Descriptor open_top(llvm::StringRef name) const;
  uint64_t evict(uint64_t size) const;

  std::string folder;
  uint64_t limit;
  std::atomic<uint64_t> written = 0;
};

} // namespace offloadkit

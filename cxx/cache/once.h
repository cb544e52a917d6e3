// Values that are computed once, by the first thread that asks, while the others wait.
#pragma once

#include "llvm/ADT/StringMap.h"

#include <future>
#include <mutex>

namespace offloadkit {

template <typename T> class Once {
public:
  template <typename Compute> T get(llvm::StringRef key, Compute compute) {
    std::unique_lock lock(mutex);
    auto &entry = entries[key];
    if (!entry.valid())
      entry = std::async(std::launch::deferred, std::move(compute));
    const std::shared_future<T> result = entry;
    lock.unlock();
    return result.get();
  }
  bool has(llvm::StringRef key) {
    const std::lock_guard lock(mutex);
    return entries.contains(key);
  }

private:
  std::mutex mutex;
  llvm::StringMap<std::shared_future<T>> entries;
};

} // namespace offloadkit

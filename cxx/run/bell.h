// Wakes the threads of all processes that wait on one file. A ring is a hint, and may be missed.
#pragma once

#include "run/descriptor.h"

#include <atomic>
#include <chrono>

namespace offloadkit {

class Bell {
public:
  /// Takes the page of `file` at `offset`. Without one, only this process hears it.
  Bell(const Descriptor &file, int64_t offset);
  Bell(const Bell &) = delete;
  ~Bell();

  uint32_t rings() const { return *count; }
  void ring();
  /// Returns once `rings()` is no longer `heard`, or after `limit`, which is below a second.
  void wait(uint32_t heard, std::chrono::nanoseconds limit) const;

private:
  std::atomic<uint32_t> own = 0, *count = &own;
};

} // namespace offloadkit

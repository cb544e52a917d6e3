// A request to stop, which every wait in the engine watches.
#pragma once

#include "run/descriptor.h"

#include <atomic>
#include <sys/eventfd.h>

namespace offloadkit {

class Interrupt {
public:
  /// Safe in a signal handler.
  void request() {
    flag = true;
    eventfd_write(event.get(), 1);
  }
  bool requested() const { return flag; }
  /// Readable once a stop was requested.
  int descriptor() const { return event.get(); }

private:
  std::atomic<bool> flag = false;
  Descriptor event{eventfd(0, EFD_CLOEXEC)};
};

} // namespace offloadkit

#include "run/bell.h"

#include <climits>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace offloadkit {

Bell::Bell(const Descriptor &file, int64_t offset) {
  if (posix_fallocate(file.get(), offset, sizeof own) != 0)
    return;
  void *page = mmap(nullptr, sizeof own, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), offset);
  if (page != MAP_FAILED)
    count = static_cast<std::atomic<uint32_t> *>(page);
}

Bell::~Bell() {
  if (count != &own)
    munmap(count, sizeof own);
}

void Bell::ring() {
  ++*count;
  syscall(SYS_futex, count, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

void Bell::wait(uint32_t heard, std::chrono::nanoseconds limit) const {
  const timespec pause{.tv_nsec = limit.count()};
  syscall(SYS_futex, count, FUTEX_WAIT, heard, &pause, nullptr, 0);
}

} // namespace offloadkit

// System calls without libc. A call gives its result, or minus the number of its error.
//
// The loader remembers which search folders are missing. If the audit library needed libc, loading
// it would use up that knowledge before any search could be logged.
#pragma once

#include <sys/syscall.h>

namespace offloadkit {

inline long raw_call(long number, long a, long b, long c, long d) {
#if defined(__x86_64__)
  register long fourth asm("r10") = d;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "r"(fourth)
               : "rcx", "r11", "memory");
  return number;
#else
#error "offloadkit runs on x86-64 Linux, as the toolchains that it drives do"
#endif
}

template <typename A, typename B = long, typename C = long, typename D = long>
long kernel(long number, A a, B b = 0, C c = 0, D d = 0) {
  return raw_call(number, (long)a, (long)b, (long)c, (long)d);
}

} // namespace offloadkit

// Replaces a libc function. HOOK defines the replacement, and REAL names the original.
//
// The symbol is named by an assembler label, so that libc's own declarations, which differ with
// its version and with _FORTIFY_SOURCE, never clash with ours.
#pragma once

#include "trace/log.h"

#include <atomic>
#include <dlfcn.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists.
#define HOOK(result, name, parameters)                                                             \
  extern "C" [[gnu::visibility("default")]] result hook_##name parameters __asm__(#name);          \
  result hook_##name parameters
// NOLINTEND(bugprone-macro-parentheses)

#define REAL(name)                                                                                 \
  reinterpret_cast<decltype(&hook_##name)>([] {                                                    \
    static std::atomic<void *> original;                                                           \
    return original ? original.load() : (original = dlsym(RTLD_NEXT, #name));                      \
  }())

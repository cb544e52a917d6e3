#include "reading.h"

#include <gtest/gtest.h>

namespace offloadkit {
namespace {

using Pair = std::pair<const char *, const char *>;

std::string signature(const char *log) { return failures_of(log).at(0).signature; }

TEST(Signature, IsTheSameForOneFault) {
  constexpr Pair pairs[] = {
      {"clang-21: /a/X.cpp:10: void f(): Assertion `A' failed.",
       "lld: /b/X.cpp:12: void {anonymous}::f(): Assertion `A' failed."},
      {"LLVM ERROR: Cannot select: 0x55a0: i64,ch = stacksave 0x55b0",
       "fatal error: error in backend: Cannot select: t21: i64,ch = stacksave t20"},
      {"ptxas /tmp/a-1f2e3d.s, line 9; fatal   : Parsing error near '.'",
       "ptxas b.img, line 70; fatal : Parsing error near '.'"},
      {"lld: error: cannot open /tmp/a-1f2e3d.o: gone",
       "ld.lld: error: cannot open /scratch/b-99aa00.o: gone"},
      {"1. Running pass 'A' on module 'm'.",
       "1. Running pass 'A' on module 'n'.\n#5 0x01 llvm::legacy::PassManagerImpl::run()\n#6 0x02 "
       "emit()"},
      {"/a/k.cpp:3:4: error: no member named 'x'", "../k.cpp:30:1: error: no member named 'x'"},
      {"k.cpp:3:4: error: no member named 'x'",
       "k.cpp:3:4: error: no member named \xE2\x80\x98x\xE2\x80\x99"},
      {"lld: error: stack frame size (99) exceeds limit (8) in function 'a'",
       "lld: error: stack frame size (64) exceeds limit (8) in function 'b'"},
      {"==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x60",
       "==2==ERROR: AddressSanitizer: heap-use-after-free on address 0x70"},
      {"llvm-foreach: Segmentation fault (core dumped)\nicpx: error: ptxas command failed with "
       "exit code 254",
       "clang: error: unable to execute command: Segmentation fault\nclang: error: ptxas command "
       "failed due to signal"},
  };
  for (auto [first, second] : pairs)
    EXPECT_EQ(signature(first), signature(second)) << first;
}

TEST(Signature, DiffersBetweenFaults) {
  constexpr Pair pairs[] = {
      {"opt: X.cpp:1: void f(): Assertion `N == 1' failed.",
       "opt: X.cpp:1: void f(): Assertion `N == 2' failed."},
      {"opt: Casting.h:1: f(): Assertion `isa' failed.\n1. Running pass 'A' on module 'm'.",
       "opt: Casting.h:1: f(): Assertion `isa' failed.\n1. Running pass 'B' on module 'm'."},
      {"bad type\nUNREACHABLE executed at X.cpp:1!",
       "bad opcode\nUNREACHABLE executed at X.cpp:2!"},
      {"LLVM ERROR: Cannot select: intrinsic %llvm.amdgcn.sdot4",
       "LLVM ERROR: Cannot select: intrinsic %llvm.amdgcn.sdot8"},
      {"LLVM ERROR: Cannot select: t1: i64 = bitcast t0",
       "LLVM ERROR: Cannot select: t1: i64 = ctpop t0"},
      {"Stack dump:\n#0 0x01 first()", "Stack dump:\n#0 0x01 second()"},
      {"lld: error: undefined symbol: f(int)", "lld: error: undefined symbol: f(long)"},
      {"a.cpp:1:1: error: expected ';'", "b.cpp:1:1: error: expected ';'"},
      {"Bad phi!\nLLVM ERROR: Broken module found", "Bad call!\nLLVM ERROR: Broken module found"},
      {"what(): cuda backend failed with error: 40", "what(): cuda backend failed with error: 44"},
      {"InvalidFunctionCall: Unexpected llvm intrinsic:\n llvm.a",
       "InvalidFunctionCall: Unexpected llvm intrinsic:\n llvm.b"},
  };
  for (auto [first, second] : pairs)
    EXPECT_NE(signature(first), signature(second)) << first;
}

} // namespace
} // namespace offloadkit

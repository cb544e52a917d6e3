#include "triage/diagnosis.h"

#include "reading.h"
#include "triage/names.h"

#include <gtest/gtest.h>

#include <csignal>
#include <fstream>

namespace offloadkit {
namespace {

TEST(Diagnosis, HasTheSignatureOfTheSameFaultInALog) {
  for (std::string output :
       {"", "the flux ran dry\n", "ptxas fatal   : Memory allocation failure\n"}) {
    Failure failure =
        diagnose({.kind = "device-assemble", .tool = "ptxas", .output = output, .exit_code = 255});
    auto logged = failures_of(
        output + "llvm-foreach: \nicpx: error: ptxas command failed with exit code 255");
    EXPECT_EQ(failure.signature, logged.at(0).signature) << output;
    EXPECT_EQ(failure.stage, "device-assemble");
  }
}

TEST(Diagnosis, NamesASilentCrashAsALogDoes) {
  Failure failure = diagnose({.tool = "ocloc", .signal = SIGSEGV});
  EXPECT_EQ(outline(failure), "signal ocloc");
  EXPECT_EQ(failure.message, "Segmentation fault");
  auto logged = failures_of("llvm-foreach: Segmentation fault (core dumped)\n"
                            "icpx: error: gen compiler command failed with exit code 254");
  EXPECT_EQ(failure.signature, logged.at(0).signature);
}

TEST(Diagnosis, PrefersAnAssertionToItsSignalAndToEarlierErrors) {
  EXPECT_EQ(outline(diagnose(
                {.tool = "clang",
                 .output = "a.cpp:1:1: error: no x\nclang: S.cpp:2: f(): Assertion `A' failed.",
                 .signal = SIGABRT})),
            "assertion clang at=S.cpp:2");
}

TEST(Diagnosis, TellsLackOfMemoryAndOfTimeFromOtherKills) {
  EXPECT_EQ(outline(diagnose({.tool = "lld", .signal = SIGKILL, .out_of_memory = true})),
            "out-of-memory lld");
  EXPECT_EQ(outline(diagnose({.tool = "lld", .signal = SIGKILL, .timed_out = true})),
            "timeout lld");
  EXPECT_EQ(outline(diagnose({.tool = "lld", .signal = SIGKILL})), "signal lld");
}

TEST(Diagnosis, LooksPastAProgramThatPassedTheErrorOn) {
  Failure failure =
      diagnose({.kind = "host-link",
                .tool = "clang-linker-wrapper",
                .output = "Invalid option (arg 1): -x\nclang-linker-wrapper: error: 'ocloc' failed",
                .exit_code = 1});
  EXPECT_EQ(outline(failure), "bad-option ocloc");
  EXPECT_EQ(failure.stage, "device-assemble");
}

TEST(Diagnosis, FollowsPtxasIntoAKeptInputAndOnToTheSource) {
  std::string kept = testing::TempDir() + "kept-3fa9c1.s";
  std::ofstream(kept) << "{\n\t.loc\t2 7 3\n\tbad;\n}\nworse;\n\t.file\t2 \"/src/a b.cpp\"\n";
  auto rejected = [&](const std::string &line) {
    return diagnose({.tool = "ptxas",
                     .output = "ptxas /gone/kept-3fa9c1.s, line " + line + "; error   : No",
                     .exit_code = 255,
                     .inputs = {kept}});
  };
  EXPECT_EQ(rejected("3").lines.back(), "3 | bad;");
  EXPECT_EQ(rejected("3").location, "/src/a b.cpp:7");
  EXPECT_EQ(rejected("5").location, "");
}

TEST(Diagnosis, NamesAKernelAsTheSourceDoes) {
  EXPECT_EQ(source_name("_ZTSZ3dotRN4sycl3_V15queueEPiE3Dot_with_offset"), "Dot");
  EXPECT_EQ(source_name("_ZTSN4sycl3_V16detail19__pf_kernel_wrapperIZ3dotRNS0_5queueEPiE3DotEE"),
            "Dot");
  EXPECT_EQ(source_name("_ZTSN4math4GemmIfEE"), "math::Gemm<float>");
  EXPECT_EQ(source_name("_ZTSZ3dotRN4sycl3_V15queueEEUlvE_"), "dot(sycl::queue&)::'lambda'()");
  EXPECT_EQ(source_name("_ZZ4mainENKUlvE_clEv"), "main::'lambda'()::operator()() const");
}

TEST(Diagnosis, QuotesTheLineThatPtxasRejects) {
  std::string path = testing::TempDir() + "rejected.ptx";
  std::ofstream(path) << ".version 8.0\n\n.global .b8 lookup.table[4];\n";
  Failure failure =
      diagnose({.tool = "ptxas",
                .cwd = testing::TempDir(),
                .output = "ptxas rejected.ptx, line 3; fatal   : Parsing error near '.table'",
                .exit_code = 255});
  std::remove(path.c_str());
  EXPECT_EQ(failure.lines.back(), "3 | .global .b8 lookup.table[4];");
}

} // namespace
} // namespace offloadkit

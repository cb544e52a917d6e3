#include "reading.h"

#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

namespace offloadkit {
namespace {

using testing::ElementsAre;

constexpr const char *crash =
    "lld: /src/Spill.cpp:12: void Spiller::run(): Assertion `Slot' failed.\n"
    "PLEASE submit a bug report to the makers and include the crash backtrace.\n"
    "Stack dump:\n"
    "0.\tProgram arguments: /sdk/bin/lld -flavor gnu\n"
    "1.\tRunning pass 'CallGraph Pass Manager' on module 'ld-temp.o'.\n"
    "2.\tRunning pass 'Spill Lanes' on function '@_ZTS4Fill'\n"
    " #0 0x00007f00 Spiller::run() (/sdk/bin/lld+0x10)\n"
    "llvm-foreach: Aborted (core dumped)\n"
    "icpx: error: amdgcn-link command failed with exit code 254 (use -v to see invocation)\n";
constexpr const char *crash_outline =
    "assertion lld pass=Spill Lanes symbol=Fill at=/src/Spill.cpp:12 frame=Spiller::run";

std::string with_lines(const std::string &log, const std::string &before,
                       const std::string &after) {
  std::string result;
  for (llvm::StringRef line : llvm::split(llvm::StringRef(log).rtrim(), '\n'))
    result.append(before).append(line).append(after);
  return result;
}

TEST(Reader, SeesThroughWhatSurroundsEachLine) {
  std::string signature = failures_of(crash).at(0).signature;
  for (const char *before :
       {"", "\xEF\xBB\xBF", "    # | ", "> > ", "2027-01-02T03:04:05.6789012Z ",
        "linux\tBuild it\t2027-01-02T03:04:05.6789012Z # | ", "[03:04:05] ", "03:04:05 ",
        "17: ", "#8 41.07 ", "[build] ", "3>", "\x1b[1;31m", "\x1b]8;;file:///a\x1b\\"})
    for (const char *after : {"\n", "\r\n", "\r", "\x1b[0m\x1b[K\n", "  \n\n"}) {
      std::string log = with_lines(crash, before, after);
      ASSERT_EQ(outline_of(log), crash_outline) << log;
      EXPECT_EQ(failures_of(log)[0].signature, signature) << log;
    }
}

TEST(Reader, TakesNoBreakSpacesForSpaces) {
  EXPECT_EQ(outline_of("LLVM\u00A0ERROR:\u00A0out\u00A0of\u00A0memory"), "out-of-memory");
}

TEST(Reader, RestoresLostLineBreaks) {
  std::string log = std::string("a.cpp:1:2: error: no x\nb.cpp:3:4: error: no y\n") + crash +
                    "ptxas fatal   : Memory allocation failure\nllvm-foreach: \n"
                    "icpx: error: ptxas command failed with exit code 255\n";
  EXPECT_EQ(outline_of(with_lines(log, "", " ")),
            std::string("source-error at=a.cpp:1:2; source-error at=b.cpp:3:4; ") + crash_outline +
                "; out-of-memory ptxas");
}

TEST(Reader, NamesTheVerifiersComplaint) {
  std::string log = "DISubprogram attached to more than one function\n"
                    "!3 = distinct !DISubprogram(name: \"fill\", line: 3)\nptr @fill_again\n"
                    "fatal error: error in backend: Broken module found, compilation aborted!\n";
  for (const char *after : {"\n", " "})
    EXPECT_EQ(failures_of(with_lines(log, "", after)).at(0).message,
              "DISubprogram attached to more than one function");
}

TEST(Reader, FindsTheSameWhereverChunksEnd) {
  LogReader reader;
  for (char byte : with_lines(crash, "\x1b[1m", "\r\n"))
    reader.feed({&byte, 1});
  reader.finish();
  EXPECT_EQ(outline(reader.failures().failures.at(0)), crash_outline);
}

TEST(Reader, FindsAnErrorAnywhereInAVeryLongLine) {
  for (std::size_t size = LineSplitter::longest - 700; size < LineSplitter::longest + 50;
       size += 7) {
    std::string log = std::string(size, 'x') + " ptxas fatal   : Unresolved extern function 'f' " +
                      std::string(LineSplitter::longest, 'y');
    ASSERT_EQ(outline_of(log), "undefined-symbol ptxas symbol=f") << size;
  }
}

TEST(Reader, SkipsTheProgressOfOtherJobs) {
  std::string noise = "\n";
  for (int job = 0; job < 3; ++job)
    noise += "[ 50%] Building CXX object a.cpp.o\n";
  EXPECT_EQ(outline_of(with_lines(crash, "", noise)), crash_outline);
}

TEST(Reader, GivesInterleavedCrashesTheirOwnDumps) {
  EXPECT_EQ(outline_of("opt: A.cpp:1: void a(): Assertion `A' failed.\n"
                       "llc: B.cpp:2: void b(): Assertion `B' failed.\n"
                       "Stack dump:\n0.\tProgram arguments: llc b.ll\n"
                       "1.\tRunning pass 'Second' on module 'b.ll'.\n"
                       "Stack dump:\n0.\tProgram arguments: opt a.ll\n"
                       "1.\tRunning pass 'First' on module 'a.ll'.\n"),
            "assertion opt pass=First at=A.cpp:1; assertion llc pass=Second at=B.cpp:2");
}

TEST(Reader, DoesNotBlameAnEarlierCrashOnTheLastTool) {
  EXPECT_EQ(
      outline_of("llvm-foreach: Segmentation fault\nptxas fatal   : Memory allocation failure\n"
                 "icpx: error: ptxas command failed with exit code 255\n"),
      "signal; out-of-memory ptxas");
}

TEST(Reader, KeepsACrashApartFromTheFailureBeforeIt) {
  EXPECT_EQ(outline_of("ptxas fatal   : Unresolved extern function 'f'\n"
                       "clang: error: ptxas command failed with exit code 255\n"
                       "clang: error: unable to execute command: Segmentation fault\n"
                       "clang: error: nvlink command failed due to signal\n"),
            "undefined-symbol ptxas symbol=f; signal nvlink");
}

TEST(Reader, CountsRepeatsAndCompletesAnExcerptFromThem) {
  auto failures =
      failures_of(llvm::StringRef(crash).split('\n').first.str() + "\nFAILED: a\n" + crash + crash);
  ASSERT_EQ(failures.size(), 1U);
  EXPECT_EQ(failures[0].count, 3U);
  EXPECT_EQ(outline(failures[0]), crash_outline);
}

TEST(Reader, FindsNothingInProseOrACleanLog) {
  EXPECT_EQ(outline_of("# LLVM ERROR: Cannot select on my machine\n"
                       "The linker crashes with a segmentation fault, and an assertion fails.\n"
                       "We used to get LLVM ERROR: out of memory here.\n"
                       "Do you see `clang: error: ptxas command failed with exit code 255`?\n"
                       "It says undefined reference to something, an error: a bad one.\n"
                       "[3/9] clang++ -Werror=return-type -c error.cpp -o error.o\n"
                       "-- Performing Test HAVE_FATAL_ERROR - Failed\n"
                       "a.cpp:3:9: warning: unused variable 'error' [-Wunused-variable]\n"
                       "    3 |   puts(\"ptxas fatal   : error: no\");\n"
                       "// CHECK: error: expected\n"
                       "ptxas info    : Used 8 registers\n"
                       "0 errors, 100% tests passed, 0 tests failed out of 9\n"),
            "");
}

TEST(Reader, ShowsTheLastWordsOfAnUnknownFailure) {
  auto failures =
      failures_of("the flux ran dry\nicpx: error: llvm-spirv command failed with exit code 3\n");
  ASSERT_EQ(failures.size(), 1U);
  EXPECT_EQ(outline(failures[0]), "other llvm-spirv");
  EXPECT_EQ(failures[0].message, "the flux ran dry");
  EXPECT_THAT(failures[0].lines, ElementsAre("the flux ran dry", testing::StartsWith("icpx: ")));
}

TEST(Reader, KeepsACrashAfterAFloodOfDistinctErrors) {
  constexpr std::size_t flood = 8000;
  LogReader reader;
  for (std::size_t error = 0; error < flood; ++error)
    reader.feed("a.cpp:1:1: error: no " + std::string(900, 'x') + std::to_string(error) + "\n");
  reader.feed(crash);
  reader.finish();
  const FailureSet &set = reader.failures();
  EXPECT_GT(set.omitted, 0U);
  EXPECT_EQ(set.failures.size() + set.omitted, flood + 1);
  EXPECT_EQ(outline(set.failures.back()), crash_outline);
}

TEST(Reader, BoundsANameThatDemanglesExponentially) {
  std::string symbol = "_Z1f1AIiiE";
  for (char digit : llvm::StringRef("0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"))
    symbol += {'S', '_', 'I', 'S', digit, '_', 'S', digit, '_', 'E'};
  std::string name = failures_of("lld: error: undefined symbol: " + symbol).at(0).symbol;
  EXPECT_THAT(name, testing::StartsWith("f(A<int, int>, A<A<int, int>, "));
  EXPECT_LE(name.size(), 4096U);
}

} // namespace
} // namespace offloadkit

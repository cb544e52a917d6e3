#include "reading.h"

#include <gtest/gtest.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

namespace offloadkit {
namespace {

struct Example {
  llvm::StringLiteral log, outline;
};

constexpr Example examples[] = {
    // Parents that pass a failure on.
    {"clang: error: unable to execute command: Executable \"ocloc\" doesn't exist!",
     "missing-tool ocloc"},
    {"clang: error: unable to execute command: posix_spawn failed: No such file or directory",
     "missing-tool"},
    {"offloadkit: error: unable to execute command: /sdk/ptxas: No such file or directory",
     "missing-tool ptxas"},
    {"llvm-foreach: No such file or directory", "missing-tool"},
    {"clang: error: unable to execute command: Killed\nclang: error: clang frontend command failed "
     "due to signal",
     "out-of-memory clang"},
    {"llvm-foreach: Bus error\nicpx: error: gen compiler command failed with exit code 254",
     "signal ocloc"},
    {"offloadkit: error: lld died: Segmentation fault", "signal lld"},
    {"offloadkit: error: ocloc ran into the time limit", "timeout ocloc"},
    {"offloadkit: error: ocloc ran out of memory", "out-of-memory ocloc"},
    {"g++: fatal error: Killed signal terminated program cc1plus", "out-of-memory cc1plus"},
    {"collect2: fatal error: ld terminated with signal 11 [Segmentation fault]", "signal ld"},
    {"nvcc error   : 'ptxas' died due to signal 9 (Kill signal)", "out-of-memory ptxas"},
    {"clang: error: ld.lld command failed due to signal (use -v to see invocation)", "signal lld"},
    {"clang++: error: clang frontend command failed with exit code 70", "other clang"},
    {"icpx: error: x86_64 compiler command failed with exit code 245", "other opencl-aot"},
    {"icpx: error: sycl-link command failed with exit code 1", "other llvm-link"},
    {"/my tools/clang-linker-wrapper: error: 'ptxas' failed", "other ptxas"},
    {"collect2: error: ld returned 1 exit status", "other ld"},
    {"ptxas fatal   : Ptx assembly aborted due to errors", "other ptxas"},
    {"nvlink error   : Multiple definition of '_Z1kv' in 'a.cubin'\nnvlink fatal   : merge_elf "
     "failed",
     "other nvlink"},
    {"error: backend compiler failed build.\nBuild failed with error code: -11", "other ocloc"},
    {"Error: no such thing\nCommand was: /usr/bin/ocloc-26.27.1 -file k.cl", "other ocloc"},
    {"dpclang++: failed to execute '/sdk/clang++': Aborted (core dumped)", ""},
    {"fatal error: too many errors emitted, stopping now", ""},

    // Build tools and test runners.
    {"FAILED: gen.h\n./generate\nno luck\nninja: build stopped: subcommand failed.", "other"},
    {"******************** TEST 'Suite :: a.cpp' FAILED ********************\n# error: command "
     "failed with exit status: 1",
     "other"},
    {"make: *** [Makefile:3: clean] Error 1 (ignored)", ""},
    {"make[1]: *** [Makefile:3: a.o] Killed", "out-of-memory"},
    {"gmake[2]: *** [Makefile:3: a.o] Error 1\ngmake: *** [all] Error 2", "other"},
    {"##[error]Process completed with exit code 2.", "other"},
    {"Error: Process completed with exit code 2.", "other"},
    {"# error: command reached timeout: True\nReached timeout of 600 seconds", "timeout"},
    {"CMake Error at CMakeLists.txt:4 (find_package):", "other cmake at=CMakeLists.txt:4"},
    {"CMake Error: The source directory does not exist.", "other cmake"},
    {"make: *** No rule to make target 'a.o', needed by 'all'.  Stop.", "other make"},
    {"./build.sh: line 3: icpx: command not found", "missing-tool clang"},
    {"bash: ocloc: command not found", "missing-tool ocloc"},
    {"/bin/sh: 1: ptxas: not found", "missing-tool ptxas"},
    {"./app: error while loading shared libraries: libsycl.so.8: cannot open shared object file",
     "missing-tool app"},
    {"./app: symbol lookup error: ./app: undefined symbol: _Z1fv",
     "undefined-symbol app symbol=f()"},

    // Assertions and LLVM's crash reports.
    {"k.cu:7: void k(int): block: [0,0,0], thread: [3,0,0] Assertion `n > 0` failed.",
     "assertion symbol=void k(int) at=k.cu:7"},
    {"k.cpp:7: void k(int): global id: [3,0,0], local id: [3,0,0] Assertion `n > 0` failed",
     "assertion symbol=void k(int) at=k.cpp:7"},
    {"opt: /src/Loop.cpp:40: void llvm::Loop::check(): Assertion `Header' failed.",
     "assertion opt at=/src/Loop.cpp:40"},
    {"Assertion failed: Header && \"no header\", file C:\\src\\Loop.cpp, line 40",
     "assertion at=C:\\src\\Loop.cpp:40"},
    {"Assertion failed: (Header), function check, file Loop.cpp, line 40.", "assertion"},
    {"unknown opcode\nUNREACHABLE executed at /src/Lower.cpp:9!", "assertion at=/src/Lower.cpp:9"},
    {"*** Bad machine code: Using an undefined physical register ***\n- function:    _Z1kv\nLLVM "
     "ERROR: Found 1 machine code errors.",
     "verifier symbol=k()"},
    {"*** Bad machine code: Virtual register killed in block ***\nfatal error: error in backend: "
     "Found 2 machine code errors.",
     "verifier"},
    {"PLEASE submit a bug report to the makers\nStack dump:\n0.\tProgram arguments: clang++-22 -c "
     "c.cpp\n1.\tc.cpp:1:2: current parser token 'pragma'",
     "signal clang at=c.cpp:1:2"},
    {"Stack dump:\n1.\tc.cpp:4:6: Generating code for declaration 'fill'",
     "signal symbol=fill at=c.cpp:4:6"},
    {"1.\tRunning pass 'Function Pass Manager' on module 'a.bc'.\n2.\tRunning pass 'Greedy "
     "Register Allocator' on function '@_Z1kv'",
     "signal pass=Greedy Register Allocator symbol=k()"},
    {"1.\tRunning pass \"function(gvn)\" on module \"a.ll\"\n2.\tRunning pass \"gvn<no-pre>\" on "
     "function \"k\"",
     "signal pass=gvn symbol=k"},
    {"Stack dump:\n #0 0x00007f00 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) "
     "(/l.so+0x1)\n #1 0x00007f01 (/l.so+0x2)\n #2 0x00007f02 llvm::Loop::check() (/l.so+0x3)\n #3 "
     "0x00007f03 run()",
     "signal frame=llvm::Loop::check"},
    {"Stack dump without symbol names (ensure you have llvm-symbolizer):\n0  libc.so.6 0x00007f00 "
     "abort + 223\n1  opt 0x00007f01 llvm::Loop::check() + 4",
     "signal frame=llvm::Loop::check"},
    {"Stack dump:\nopt(+0x12)[0x5501]\nopt(_ZN4llvm4Loop5checkEv+0x4)[0x5502]",
     "signal frame=llvm::Loop::check"},
    {"LLVM ERROR: Cannot select: t5: i64,ch = stacksave t0\nIn function: _Z1kv",
     "fatal-error symbol=k()"},
    {"fatal error: error in backend: Cannot select: intrinsic %llvm.nvvm.x", "fatal-error clang"},
    {"LLVM ERROR: Cannot select: intrinsic %llvm.nvvm.x make: Leaving directory", "fatal-error"},
    {"LLVM ERROR: out of memory", "out-of-memory"},

    // The verifier.
    {"Instruction does not dominate all uses!\n  %b = add i32 1, 1\nin function _Z1kv\nLLVM ERROR: "
     "Broken function found, compilation aborted!",
     "verifier symbol=k()"},
    {"fatal error: error in backend: Broken module found, compilation aborted!", "verifier clang"},
    {"/usr/bin/opt: v.ll: error: input module is broken!", "verifier opt"},
    {"llc: error: 'v.ll': input module cannot be verified", "verifier llc"},
    {"error: invalid LLVM IR input: Instruction does not dominate all uses!", "verifier"},

    // NVIDIA's tools.
    {"ptxas k.s, line 10; fatal   : Parsing error near '.table': syntax error",
     "assembler-error ptxas at=k.s:10"},
    {"ptxas k.s, line 4; error   : Instruction 'nanosleep' requires .target sm_70 or higher",
     "unsupported-feature ptxas at=k.s:4"},
    {"ptxas k.s, line 4; error   : Feature 'cluster' requires PTX ISA .version 7.8 or later",
     "unsupported-feature ptxas at=k.s:4"},
    {"ptxas k.s, line 1; fatal   : Unsupported .version 9.9; current version is '8.8'",
     "unsupported-feature ptxas at=k.s:1"},
    {"ptxas fatal   : Memory allocation failure", "out-of-memory ptxas"},
    {"ptxas fatal   : Unresolved extern function '_Z1fv'", "undefined-symbol ptxas symbol=f()"},
    {"ptxas fatal   : Value 'sm_99' is not defined for option 'gpu-name'", "bad-option ptxas"},
    {"ptxas fatal   : Register allocation failed with register count of '16'",
     "resource-limit ptxas"},
    {"ptxas error   : Entry function '_Z1kv' uses too much shared data (0x1869f bytes, 0xc000 max)",
     "resource-limit ptxas symbol=k()"},
    {"ptxas error   : File uses too much global constant data (0x10004 bytes, 0x10000 max)",
     "resource-limit ptxas"},
    {"nvlink error   : Undefined reference to '_Z1fv' in 'a.cubin'",
     "undefined-symbol nvlink symbol=f()"},
    {"fatbinary fatal   : Unknown option '-image'", "bad-option fatbinary"},
    {"nvcc fatal   : Unsupported gpu architecture 'compute_20'", "bad-option nvcc"},

    // Intel's tools.
    {"Invalid option (arg 10): -cl-opt-disable", "bad-option ocloc"},
    {"Error: Cannot get HW Info for device nope.", "bad-option ocloc"},
    {"error: in kernel 'typeinfo name for Damp': Double type is not supported on this platform.",
     "unsupported-feature ocloc symbol=Damp"},
    {"error: in function 'f()' called by kernel 'k': undefined reference to `g()'",
     "undefined-symbol ocloc symbol=g()"},
    {"error: total scratch space exceeds HW supported limit for kernel k: 9 bytes",
     "resource-limit ocloc symbol=k"},
    {"error: total scratch space exceeds HW supported limit: 9 bytes", "resource-limit ocloc"},
    {"ptxas error   : Entry function 'k' uses too much data for compiler-generated constants; "
     "please recompile",
     "resource-limit ptxas symbol=k"},
    {"ptxas fatal   : Keyword 'x' is not defined for option 'def-load-cache'", "bad-option ptxas"},
    {":0:rocdevice.cpp :3: Callback: Queue 0x7f Aborting with error : "
     "HSA_STATUS_ERROR_OUT_OF_RESOURCES: No room",
     "runtime"},
    {"Fails to load SPIR-V as LLVM Module: InvalidModule: Invalid SPIR-V module: bad magic",
     "other llvm-spirv"},
    {"error: IGC: Internal Compiler Error: Segmentation violation", "signal ocloc"},
    {"[0]: /lib/libocloc.so(_ZN16SafetyGuardLinux9sigActionEiP9siginfo_tPv+0x30) [0x7f00]",
     "signal ocloc"},
    {"InvalidFunctionCall: Unexpected llvm intrinsic:", "unsupported-feature llvm-spirv"},
    {"InvalidInstruction: Can't translate llvm instruction:", "unsupported-feature llvm-spirv"},
    {"RequiresExtension: Feature requires the following SPIR-V extension:",
     "unsupported-feature llvm-spirv"},
    {"InvalidBitWidth: Invalid bit width in input: 128", "unsupported-feature llvm-spirv"},
    {"InvalidModule: Invalid SPIR-V module: bad magic", "other llvm-spirv"},
    {"Fails to verify module: Global is external, but doesn't have external linkage!",
     "verifier llvm-spirv"},
    {"Fails to save LLVM as SPIR-V: no reason", "other llvm-spirv"},
    {"JIT session error: Symbols not found: [ _Z1fv, _Z1gv ]\nFailed to build: : -11 "
     "(CL_BUILD_PROGRAM_FAILURE)",
     "undefined-symbol opencl-aot symbol=f()"},
    {"warning: Undefined function _Z1fv found in a.bc. This may result in runtime errors.",
     "warning undefined-symbol sycl-post-link symbol=f()"},
    {"icpx: warning: linked binaries do not contain expected 'spir64' target",
     "warning missing-image clang"},

    // Linkers, and the back ends inside lld.
    {"/src/u.cpp:1: undefined reference to `f(int)'",
     "undefined-symbol ld symbol=f(int) at=/src/u.cpp:1"},
    {"u.cpp:(.text+0x15): undefined reference to `f(int)'", "undefined-symbol ld symbol=f(int)"},
    {"/src/u.cpp:1: multiple definition of `main'; u.o:/src/u.cpp:1: first defined here",
     "other ld"},
    {"/usr/bin/ld: cannot find -lnope: No such file or directory", "other ld"},
    {"ld.lld: error: undefined hidden symbol: f(int)\n>>> referenced by u.cpp:1 (/src/u.cpp:1)",
     "undefined-symbol lld symbol=f(int) at=u.cpp:1"},
    {"ld.lld-22: error: undefined symbol: g\n>>> referenced by u.o:(main)",
     "undefined-symbol lld symbol=g"},
    {"ld.lld: error: duplicate symbol: main", "other lld"},
    {"ld.lld: error: cannot mmap a.o: Cannot allocate memory", "out-of-memory lld"},
    {"lld: error: <unknown>:0:0: stack frame size (9) exceeds limit (8) in function '_Z1kv'",
     "resource-limit lld symbol=k()"},
    {"lld: error: k.hip:3:1: in function _Z1kv void (): unsupported dynamic alloca",
     "unsupported-feature lld symbol=k() at=k.hip:3:1"},
    {"error: unsupported indirect call to function _Z1fv", "unsupported-feature symbol=f()"},
    {"error: ran out of registers during register allocation", "resource-limit"},

    // Sanitizers and runtimes.
    {"====ERROR: DeviceSanitizer: out-of-bounds-access on Host USM (0x1360f2c0)\nWRITE of size 4 "
     "at kernel <typeinfo name for Fill> LID(0, 0, 0) GID(9, 0, 0)\n  #0 typeinfo name for Fill "
     "/src/a.cpp:8",
     "runtime symbol=Fill at=/src/a.cpp:8"},
    {"==41==ERROR: AddressSanitizer: heap-use-after-free on address 0x60 at pc 0x55\n    #0 0x55 "
     "in fill(int*) /src/a.cpp:3:4",
     "runtime frame=fill"},
    {"==41==ERROR: AddressSanitizer: SEGV on unknown address 0x00 (pc 0x55 T0)", "runtime"},
    {"WARNING: ThreadSanitizer: data race (pid=41)", "runtime"},
    {"a.cpp:3:5: runtime error: division by zero", "runtime at=a.cpp:3:5"},
    {"terminate called after throwing an instance of 'int'", "runtime"},
    {"terminate called after throwing an instance of 'std::bad_alloc'\n  what():  "
     "std::bad_alloc\nAborted (core dumped)",
     "out-of-memory"},
    {"  what():  No kernel named _ZTS4Fill was found", "missing-image symbol=Fill"},
    {"  what():  Required aspect fp64 is not supported on the device", "unsupported-feature"},
    {"caught: cuda backend failed with error: 40 (UR_RESULT_ERROR_OUT_OF_RESOURCES)", "runtime"},
    {"Native API failed. Native API returns: -5 (PI_ERROR_OUT_OF_RESOURCES)", "runtime"},
    {"OpenCL API failed. OpenCL API returns: -5 (CL_OUT_OF_RESOURCES)", "runtime"},
    {"UR CUDA ERROR:\n\tValue:           700\n\tName:            CUDA_ERROR_ILLEGAL_ADDRESS",
     "runtime"},
    {"UR HIP ERROR:\n\tValue:           700\n\tName:            hipErrorIllegalAddress", "runtime"},
    {"RuntimeError: CUDA error: no kernel image is available for execution on the device",
     "missing-image"},
    {"HIP error: invalid device function", "runtime"},
    {":0:rocdevice.cpp :2: Callback: Queue 0x7f aborting with error : HSA_STATUS_ERROR_EXCEPTION: "
     "An exception",
     "runtime"},
    {"Memory access fault by GPU node-2 (Agent handle: 0x55) on address 0x7f.", "runtime"},
    {"\"hipErrorNoBinaryForGpu: Unable to find code object for all current devices!\"",
     "missing-image"},
    {"Segmentation fault (core dumped)", "signal"},
    {"./run.sh: line 3:  4100 Killed                  ./app", "out-of-memory"},
    {"Program received signal SIGSEGV, Segmentation fault.", "signal"},

    // Diagnostics of any tool.
    {"llc: Unknown command line argument '-nope'.  Try: 'llc --help'", "bad-option llc"},
    {"clang (LLVM option parsing): Unknown command line argument '-nope'.", "bad-option clang"},
    {"ld: unrecognized option '--nope'", "bad-option ld"},
    {"clang++-22: error: unknown argument: '-fnope'", "bad-option clang"},
    {"clang: error: unsupported option '-fnope' for target 'nvptx64'", "bad-option clang"},
    {"clang: error: unsupported argument 'x' to option '-march='", "bad-option clang"},
    {"clang: error: unsupported HIP gpu architecture: gfx1", "bad-option clang"},
    {"clang: error: invalid target ID 'gfx90a:x'; format is a processor name", "bad-option clang"},
    {"error: invalid value 'c++99' in '-std=c++99'", "bad-option"},
    {"icpx: error: SYCL target is invalid: 'nope'", "bad-option clang"},
    {"g++: error: unrecognized command-line option '-fsycl'", "bad-option g++"},
    {"clang: error: cannot find CUDA installation; provide its path via '--cuda-path'",
     "missing-tool clang"},
    {"clang: error: cannot find libdevice for sm_52", "missing-tool clang"},
    {"clang: error: cannot find ROCm device library; provide its path", "missing-tool clang"},
    {"clang: error: cannot find HIP runtime; provide its path", "missing-tool clang"},
    {"icpx: error: cannot find 'remangled.libspirv-nvptx64.bc'; provide its path",
     "missing-tool clang"},
    {"clang-linker-wrapper: error: Unable to find 'opencl-aot' in path", "missing-tool opencl-aot"},
    {"k.hip:3:9: error: '__builtin_amdgcn_sdot4' needs target feature dot1-insts",
     "unsupported-feature at=k.hip:3:9"},
    {"my café/a.cpp:1:10: fatal error: 'b.h' file not found", "source-error at=my café/a.cpp:1:10"},
    {"C:\\src\\a.cu(12): error: identifier \"x\" is undefined",
     "source-error at=C:\\src\\a.cu(12)"},
    {"llvm-as: a.ll:3:1: error: expected type", "source-error llvm-as at=a.ll:3:1"},
    {"t.cpp:9:11: error: CHECK: expected string not found in input",
     "other FileCheck at=t.cpp:9:11"},
    {"g++: fatal error: no input files", "other g++"},
    {"fatal error: cannot link module 'hip.bc'", "other"},
    {"ValueError: not a number", "other"},
    {"ERROR: the flux ran dry", "other"},
};

TEST(Patterns, FindWhatEachExampleShows) {
  for (const auto &[log, expected] : examples)
    EXPECT_EQ(outline_of(log), expected.str()) << log.str();
}

/// Notes in `used` the rows that decide about one line.
void note_rows(llvm::StringRef line, std::set<llvm::StringRef> &used) {
  for (const LinePattern &row : line_patterns())
    if (auto fields = Shape(row.shape).match(line)) {
      used.insert(row.shape);
      for (const MessagePattern &message : message_patterns())
        if (auto inner = Shape(message.shape).match(fields->message)) {
          used.insert(message.shape);
          fields->message = message.kind ? "" : inner->message;
        }
      return;
    }
}

TEST(Patterns, EveryRowHasAnExampleThatNoEarlierRowTakes) {
  std::set<llvm::StringRef> used;
  for (const Example &example : examples)
    for (llvm::StringRef line : llvm::split(example.log, '\n'))
      note_rows(bare(line), used);
  for (const LinePattern &row : line_patterns())
    EXPECT_TRUE(used.contains(row.shape)) << row.shape.str();
  for (const MessagePattern &row : message_patterns())
    EXPECT_TRUE(used.contains(row.shape)) << row.shape.str();
}

} // namespace
} // namespace offloadkit

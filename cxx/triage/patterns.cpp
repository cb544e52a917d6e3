#include "triage/patterns.h"

namespace offloadkit {
namespace {

using enum FailureKind;
using enum LineRole;

constexpr LinePattern lines[] = {
    // Parents that pass a failure on.
    {Error, "{prefix}error: unable to execute command: Executable \"{tool}\"", MissingTool},
    {Error, "{prefix}error: unable to execute command: posix_spawn failed: No such", MissingTool},
    {Error, "{prefix}error: unable to execute command: {tool}: No such file", MissingTool},
    {Error, "llvm-foreach: No such file or directory", MissingTool},
    {Death, "{prefix}error: unable to execute command: {message}"},
    {Death, "llvm-foreach: {message}"},
    {Death, "offloadkit: error: {tool} died: {message}"},
    {Error, "offloadkit: error: {tool} ran into the time limit", Timeout},
    {Error, "offloadkit: error: {tool} ran out of memory", OutOfMemory},
    {Death, "{word}: fatal error: {message} signal terminated program {tool}"},
    {Death, "collect2: fatal error: {tool} terminated with signal {} [{message}]"},
    {Death, "nvcc error : '{tool}' died due to {message}"},
    {Blame, "{prefix}error: clang frontend command failed due to signal", Signal, "clang"},
    {Blame, "{prefix}error: {tool} command failed due to signal", Signal},
    {Blame, "{prefix}error: clang frontend command failed", Other, "clang"},
    {Blame, "{prefix}error: gen compiler command failed", Other, "ocloc"},
    {Blame, "{prefix}error: x86_64 compiler command failed", Other, "opencl-aot"},
    {Blame, "{prefix}error: {tool} command failed "},
    {Blame, "{prefix}: error: '{tool}' failed"},
    {Blame, "collect2: error: {tool} returned "},
    {Blame, "{tool} fatal : Ptx assembly aborted"},
    {Blame, "{tool} fatal : merge_elf failed"},
    {Blame, "error: backend compiler failed build", Other, "ocloc"},
    {Blame, "Build failed with error code: ", Other, "ocloc"},
    {Blame, "Failed to build: : ", Other, "opencl-aot"},
    {Detail, "Command was: {tool} -"},
    {Ignored, "{word}: failed to execute '"},
    {Ignored, "{prefix}error: too many errors emitted"},
    {Ignored, "LLVM ERROR: Found {number} machine code errors"},
    {Ignored, "fatal error: error in backend: Found {number} machine code errors"},

    // Build tools and test runners.
    {Job, "FAILED: {message}"},
    {Job, "******************** TEST '{message}' FAILED"},
    {Ignored, "{word}: *** [{}] Error {number} (ignored)"},
    {Death, "{word}: *** [{}] Killed"},
    {Verdict, "{word}: *** [{}] Error "},
    {Verdict, "ninja: build stopped: "},
    {Verdict, "error: command failed with exit status: "},
    {Verdict, "Process completed with exit code "},
    {Verdict, "Error: Process completed with exit code "},
    {Ignored, "error: command reached timeout: "},
    {Error, "Reached timeout of {number} seconds", Timeout},
    {Error, "CMake Error at {location} ({}):", Other, "cmake"},
    {Error, "CMake Error: {message}", Other, "cmake"},
    {Error, "{word}: *** No rule to make target", Other, "make"},
    {Error, "{}: line {number}: {tool}: command not found", MissingTool},
    {Error, "{word}: {tool}: command not found", MissingTool},
    {Error, "{word}: {number}: {tool}: not found", MissingTool},
    {Error, "{tool}: error while loading shared libraries: {message}", MissingTool},
    {Error, "{tool}: symbol lookup error: {}: {message}"},

    // LLVM's crash reports.
    {Error, "{location}: {symbol}: block: [{} Assertion `{message}` failed", Assertion},
    {Error, "{location}: {symbol}: global id: [{} Assertion `{message}` failed", Assertion},
    {Error, "{tool}: {location}: {}: Assertion {message} failed.", Assertion},
    {Error, "Assertion failed: {message}, file {location}", Assertion},
    {Error, "Assertion failed: {message}, function ", Assertion},
    {Error, "UNREACHABLE executed at {location}!", Assertion},
    {Error, "LLVM ERROR: {message}", FatalError},
    {Error, "fatal error: error in backend: {message}", FatalError, "clang"},
    {Error, "*** Bad machine code: {message} ***", Verifier},
    {Banner, "PLEASE submit a bug report to "},
    {Banner, "Stack dump:"},
    {Dump, "Stack dump without symbol names"},
    {Dump, "Program arguments: {tool} "},
    {Dump, "Running pass '{pass}' on function '{symbol}'"},
    {Dump, "Running pass '{pass}' on "},
    {Dump, "Running pass \"{pass}\" on function \"{symbol}\""},
    {Dump, "Running pass \"{pass}\" on "},
    {Detail, "{location}: current parser token "},
    {Detail, "{location}: Generating code for declaration '{symbol}'"},
    {Detail, "In function: {symbol}"},
    {Detail, "function: {symbol}"},

    // NVIDIA's tools.
    {Error, "ptxas {location}; fatal : {message}", AssemblerError, "ptxas"},
    {Error, "ptxas {location}; error : {message}", AssemblerError, "ptxas"},
    {Error, "ptxas fatal : {message}", AssemblerError, "ptxas"},
    {Error, "ptxas error : {message}", AssemblerError, "ptxas"},
    {Error, "{tool} fatal : {message}"},
    {Error, "{tool} error : {message}"},

    // Intel's tools.
    {Error, "Invalid option (arg {number}): {key}", BadOption, "ocloc"},
    {Error, "InvalidFunctionCall: {message}", UnsupportedFeature, "llvm-spirv"},
    {Error, "RequiresExtension: {message}", UnsupportedFeature, "llvm-spirv"},
    {Error, "InvalidInstruction: {message}", UnsupportedFeature, "llvm-spirv"},
    {Error, "InvalidBitWidth: {message}", UnsupportedFeature, "llvm-spirv"},
    {Error, "Fails to verify module: {message}", Verifier, "llvm-spirv"},
    {Error, "Fails to save LLVM as SPIR-V: {message}", Other, "llvm-spirv"},
    {Error, "Fails to load SPIR-V as LLVM Module: {message}", Other, "llvm-spirv"},
    {Error, "InvalidModule: {message}", Other, "llvm-spirv"},
    {Error, "JIT session error: Symbols not found: [ {symbol} ", UndefinedSymbol},
    {Error, "{}libocloc.so(_ZN16SafetyGuardLinux9sigAction", Signal, "ocloc"},
    {Warning, "{tool}: warning: linked binaries do not contain expected '{key}'", MissingImage},
    {Warning, "warning: Undefined function {symbol} found in ", UndefinedSymbol, "sycl-post-link"},

    // Linkers.
    {Error, "{location}: undefined reference to `{symbol}'", UndefinedSymbol, "ld"},
    {Error, "{prefix}: undefined reference to {symbol}", UndefinedSymbol, "ld"},
    {Error, "{prefix}: multiple definition of `{key}'", Other, "ld"},
    {Error, "{tool}: cannot find -l{key}"},
    {Detail, "referenced by {location} ("},
    {Detail, "referenced by "},

    // Sanitizers and runtimes.
    {Error, "====ERROR: DeviceSanitizer: {message}", Runtime},
    {Error, "=={number}==ERROR: {}Sanitizer: {message}", Runtime},
    {Error, "{}WARNING: {word}Sanitizer: {message}", Runtime},
    {Error, "{location}: runtime error: {message}", Runtime},
    {Detail, "{} of size {} kernel <{symbol}> LID("},
    {Error, "what(): {message}", Runtime},
    {Error, "{prefix}backend failed with error: {key}", Runtime},
    {Error, "{prefix}Native API failed. Native API returns: {key}", Runtime},
    {Error, "{prefix}OpenCL API failed. OpenCL API returns: {key}", Runtime},
    {Error, "{}borting with error : {word}: ", Runtime},
    {Hint, "Name: {}CUDA_ERROR_{word}", Runtime},
    {Hint, "Name: {}hipError{word}", Runtime},
    {Hint, "terminate called {key}", Runtime},
    {Error, "{prefix}CUDA error: {message}", Runtime},
    {Error, "{prefix}HIP error: {message}", Runtime},
    {Error, "Memory access fault by GPU node-", Runtime},
    {Error, "{}hipErrorNoBinaryForGpu: ", MissingImage},

    // Diagnostics of any tool.
    {Error, "{tool}: Unknown command line argument '{key}'", BadOption},
    {Error, "{tool} (LLVM option parsing): Unknown command line argument '{key}'", BadOption},
    {Error, "{tool}: unrecognized option '{key}'", BadOption},
    {Error, "{tool}: {}: error: input module is broken", Verifier},
    {Error, "{location}: fatal error: {message}", SourceError},
    {Error, "{location}: error: {message}", SourceError},
    {Error, "{tool}: fatal error: {message}"},
    {Error, "{tool}: error: {message}"},
    {Error, "{tool}: {location}: error: {message}", SourceError},
    {Error, "fatal error: {message}"},
    {Error, "error: {message}"},
    {Error, "{word}Error: {message}"},
    {Error, "ERROR: {message}"},
    {Death, "Segmentation fault (core dumped)"},
    {Death, "Aborted (core dumped)"},
    {Death, "{}: line {number}: {number} {message}"},
    {Death, "{prefix} received signal SIG{word}, {message}."},

    // Backtraces: with a symbolizer, without one, and from the C library.
    {Detail, "#{number} 0x{} {frame}"},
    {Detail, "#{number} {last_location}"},
    {Detail, "{number} {word} 0x{} {frame}"},
    {Detail, "{word}({frame}+0x{word})"},
};

static_assert(std::size(lines) <= most_line_patterns);

constexpr MessagePattern messages[] = {
    {{}, "{location}: {message}"},
    {{}, "in function {symbol} {}): {message}"},
    {{}, "in kernel '{symbol}': {message}", "ocloc"},
    {{}, "in function '{}' called by kernel '{symbol}': {message}", "ocloc"},

    {Verifier, "Broken module found"},
    {Verifier, "Broken function found"},
    {Verifier, "{}input module cannot be verified"},
    {Verifier, "invalid LLVM IR input: {message}"},
    {FatalError, "Cannot select: intrinsic {word} "},
    {FatalError, "Cannot select: intrinsic {word}"},
    {FatalError, "Cannot select: {}: {key} = {key} "},
    {Signal, "IGC: Internal Compiler Error: {key}", "ocloc"},

    {OutOfMemory, "Memory allocation failure"},
    {OutOfMemory, "out of memory"},
    {OutOfMemory, "std::bad_alloc"},
    {OutOfMemory, "{}Cannot allocate memory"},

    {UndefinedSymbol, "undefined {}symbol: {symbol}"},
    {UndefinedSymbol, "undefined reference to `{symbol}'"},
    {UndefinedSymbol, "Unresolved extern function '{symbol}'"},
    {UndefinedSymbol, "Undefined reference to '{symbol}'"},

    {ResourceLimit, "{key} ({number}) exceeds limit ({number}) in {}'{symbol}'"},
    {ResourceLimit, "Entry function '{symbol}' uses too much {key} ("},
    {ResourceLimit, "Entry function '{symbol}' uses too much {key};"},
    {ResourceLimit, "{}uses too much {key} ("},
    {ResourceLimit, "{}ran out of registers"},
    {ResourceLimit, "Register allocation failed"},
    {ResourceLimit, "total {key} exceeds HW supported limit for kernel {symbol}: ", "ocloc"},
    {ResourceLimit, "total {key} exceeds HW supported limit", "ocloc"},

    {UnsupportedFeature, "{key} is not supported on this platform"},
    {UnsupportedFeature, "{key} requires .target {key}"},
    {UnsupportedFeature, "{key} requires PTX ISA {key}"},
    {UnsupportedFeature, "Unsupported .version {key};"},
    {UnsupportedFeature, "{key} needs target feature {key}"},
    {UnsupportedFeature, "unsupported {key}call to {}function {symbol}"},
    {UnsupportedFeature, "unsupported dynamic alloca"},
    {UnsupportedFeature, "Required aspect {key} is not supported on the device"},

    {BadOption, "unknown argument{key}"},
    {BadOption, "unsupported option {key}"},
    {BadOption, "unsupported argument {key}"},
    {BadOption, "unsupported {word} gpu architecture{key}"},
    {BadOption, "Unsupported gpu architecture {key}"},
    {BadOption, "invalid target ID {key}"},
    {BadOption, "invalid value '{key}' in '{key}"},
    {BadOption, "SYCL target is invalid{key}"},
    {BadOption, "unrecognized command{}line option {key}"},
    {BadOption, "Unknown option {key}"},
    {BadOption, "{word} '{key}' is not defined for option {key}"},
    {BadOption, "Cannot get HW Info for device {key}", "ocloc"},

    {MissingTool, "cannot find {word} installation"},
    {MissingTool, "cannot find libdevice"},
    {MissingTool, "cannot find ROCm device library"},
    {MissingTool, "cannot find HIP runtime"},
    {MissingTool, "cannot find '{}libspirv"},
    {MissingTool, "Unable to find '{tool}' in path"},

    {MissingImage, "no kernel image is available"},
    {MissingImage, "No kernel named {symbol} was found"},

    // Of a sanitizer's headline, only the start is the same in each run.
    {Runtime, "{word} on address "},
    {Runtime, "{word} on unknown address "},
    {Runtime, "{word} on {word} USM ("},
    {Runtime, "data race"},
    {Other, "{word}: expected string not found in input", "FileCheck"},
    {Other, "duplicate symbol: {key}"},
    {Other, "Multiple definition of '{key}'"},
};

} // namespace

llvm::ArrayRef<LinePattern> line_patterns() { return lines; }
llvm::ArrayRef<MessagePattern> message_patterns() { return messages; }

} // namespace offloadkit

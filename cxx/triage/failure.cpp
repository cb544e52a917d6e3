#include "triage/failure.h"

#include <iterator>

namespace offloadkit {
namespace {

struct Description {
  llvm::StringLiteral name, next_step;
};

// In the order of FailureKind.
constexpr Description descriptions[] = {
    {"assertion", "The program that asserted has a bug: reduce its input and report it."},
    {"signal", "The program that crashed has a bug: reduce its input and report it."},
    {"fatal-error", "The back end gave up: check that this arch has what the code uses, or else "
                    "reduce the input and report it."},
    {"verifier", "An earlier pass or stage wrote bad IR: `offloadkit build --verify` finds it."},
    {"assembler-error", "The assembler rejects the generated code: check inline assembly and "
                        "symbol names, or else report it to the compiler's makers."},
    {"undefined-symbol", "Define the symbol for this target, or link the library that does."},
    {"resource-limit", "Make the kernel use less of it, or build for an arch that has more."},
    {"unsupported-feature", "Avoid the feature on this arch, or leave the arch out."},
    {"out-of-memory", "Run fewer jobs at once, raise the memory limit, or split the device code."},
    {"bad-option", "Correct the option. If the driver added it, try the other driver."},
    {"missing-tool", "Install it or give its path; `offloadkit doctor` shows what is found."},
    {"missing-image", "Compare the device with the images that `offloadkit inspect` lists."},
    {"source-error", "Correct the source."},
    {"runtime", "The program failed as it ran: check the device, its driver and the kernel."},
    {"timeout", "Raise the time limit, or look for a hang."},
    {"other", "This message is of no known kind: read its lines and the full log."},
};
static_assert(std::size(descriptions) == static_cast<std::size_t>(FailureKind::Other) + 1);

} // namespace

llvm::StringRef kind_name(FailureKind kind) {
  return descriptions[static_cast<std::size_t>(kind)].name;
}

llvm::StringRef next_step(FailureKind kind) {
  return descriptions[static_cast<std::size_t>(kind)].next_step;
}

} // namespace offloadkit

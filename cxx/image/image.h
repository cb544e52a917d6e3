// The vocabulary of this library: device images, their kernels, and the two ways in which reading
// one can end badly.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace offloadkit {

/// A resource is empty where the image does not state it. Sizes are in bytes.
struct Kernel {
  std::string name;
  std::optional<uint64_t> registers;
  std::optional<uint64_t> scalar_registers;
  std::optional<uint64_t> spilled_registers;
  std::optional<uint64_t> spilled_bytes;
  std::optional<uint64_t> stack;
  std::optional<uint64_t> shared_memory;
};

/// What the containers around an image say of it. A string is empty where they say nothing.
struct Label {
  std::string target;
  std::string arch;
  std::string member;  ///< The member of a static library that holds the image.
  bool linked = false; ///< Past the device link, so that IR is left for the runtime to compile.
};

enum class Codegen { Aot, Jit };

struct Image {
  Label label; ///< The containers' label, corrected by what the image says of itself.
  llvm::StringRef format;
  std::optional<Codegen> codegen;
  std::vector<Kernel> kernels;
  std::string not_checked; ///< Why the image could not be read, if it is too new.
};

/// How much of an image to read. Targets and archs alone are much quicker.
enum class Detail { Archs, Kernels };

/// Input that may be sound, but is of a version or format that this program does not know. Every
/// other error means damage.
class TooNew : public llvm::ErrorInfo<TooNew, llvm::StringError> {
public:
  static char ID; // NOLINT(readability-identifier-naming): LLVM looks for this name.
  using ErrorInfo::ErrorInfo;
};

llvm::Error too_new(const llvm::Twine &reason);
llvm::Error damaged(const llvm::Twine &reason);

/// Takes a TooNew out of `error` and into `reason`, and passes any other error on.
llvm::Error catch_too_new(llvm::Error error, std::string &reason);

/// The matrix's name for the target of a triple: "nvptx" for "nvptx64-nvidia-cuda".
std::string target_of(llvm::StringRef triple);

bool is_device_target(llvm::StringRef target);

/// A symbol as the source spells it. A SYCL kernel goes by the name of its type.
std::string readable_name(llvm::StringRef symbol);

} // namespace offloadkit

#include "image/image.h"

#include "plan/unit_id.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Demangle/Demangle.h>

using namespace llvm;

namespace offloadkit {

char TooNew::ID;

Error too_new(const Twine &reason) { return make_error<TooNew>(reason, inconvertibleErrorCode()); }

Error damaged(const Twine &reason) { return createStringError(reason); }

Error catch_too_new(Error error, std::string &reason) {
  return handleErrors(std::move(error), [&](const TooNew &cause) { reason = cause.getMessage(); });
}

std::string target_of(StringRef triple) {
  StringRef arch = triple.split('-').first;
  return StringSwitch<StringRef>(arch)
      .Case("nvptx64", "nvptx")
      .StartsWith("spirv64", "spir64")
      .Default(arch)
      .str();
}

bool is_device_target(StringRef target) {
  return target == "nvptx" || target == "amdgcn" || target.starts_with("spir");
}

std::string readable_name(StringRef symbol) {
  // DPC++ appends this to the mangled name of a kernel that it clones.
  StringRef clone = symbol.consume_back("_with_offset") ? "_with_offset" : "";
  std::string demangled = demangle(without_unit_id(symbol));
  StringRef name = demangled;
  name.consume_front("typeinfo name for ");
  return (name + clone).str();
}

} // namespace offloadkit

#include "image/places.h"

#include "image/image.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instruction.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace offloadkit {

std::vector<std::string> places_of(const Module &module, StringRef symbol, StringRef caller) {
  std::vector<std::string> places;
  auto add = [&](const auto &node) {
    SmallString<256> file(node.getFilename());
    sys::path::make_absolute(node.getDirectory(), file);
    sys::path::remove_dots(file, /*remove_dot_dot=*/true);
    if (node.getLine() != 0)
      places.push_back((file + ":" + Twine(node.getLine())).str());
  };
  // Linkers print demangled names, and back ends leave out the types of an overloaded intrinsic.
  auto is_named = [&](const Value &value) {
    StringRef name = GlobalValue::dropLLVMManglingEscape(value.getName());
    return name == symbol || readable_name(name) == symbol ||
           (name.starts_with("llvm.") && name.consume_front(symbol) && name.starts_with("."));
  };
  for (const Function &function : make_filter_range(module, is_named)) {
    if (!function.isDeclaration()) {
      if (const DISubprogram *definition = function.getSubprogram())
        add(*definition);
      continue;
    }
    for (const User *user : function.users()) {
      const auto *call = dyn_cast<Instruction>(user);
      if (call && (caller.empty() || call->getFunction()->getName() == caller))
        for (const DILocation *at = call->getDebugLoc().get(); at; at = at->getInlinedAt())
          add(*at);
    }
  }
  return places;
}

} // namespace offloadkit

#include "plan/unit_id.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

namespace offloadkit {

Arguments unit_identity(const Arguments &front_end, Arguments command, llvm::StringRef cwd) {
  // Such a unit is a module of its own on the device, and no symbol has its id.
  if (value_of(front_end, "-x") == "cuda" && !has_any(front_end, {"-fgpu-rdc"}))
    return {};
  const llvm::StringRef output = value_of(command, "-o");
  llvm::SmallString<256> source(front_end.back());
  if (has_any(command, {"-c", "-S", "-r", "--emit-static-lib"})) {
    llvm::sys::path::make_absolute(cwd, source);
  } else {
    // The objects end in this command's own link.
    const std::string name = llvm::sys::path::filename(output).str();
    remove_option(command, "-o");
    command.push_back(name);
  }
  for (const char *option : {"--offload-arch=", "--no-offload-arch=", "--cuda-gpu-arch=",
                             "--cuda-include-ptx=", "--no-cuda-include-ptx="})
    remove_option(command, option);
  command.front() = source.str();
  return command;
}

llvm::StringRef without_unit_id(llvm::StringRef symbol) {
  llvm::StringRef name = symbol.rtrim("0123456789abcdef");
  for (const char *mark : {".intern.", ".static.", "__intern__", "__static__"})
    if (name.consume_back(mark))
      return name;
  return symbol;
}

} // namespace offloadkit

// SPIR-V: a header of five words, then instructions that each start with their length and opcode.
#include "image/formats/formats.h"

using namespace llvm;

namespace offloadkit {

Error read_spirv(StringRef bytes, Detail detail, Image &image) {
  constexpr size_t header_size = 20;
  constexpr uint16_t op_entry_point = 15;
  constexpr uint16_t op_function = 54;
  constexpr uint16_t op_function_end = 56;

  // After the link it is the runtime that compiles it, whichever target it was meant for.
  if (image.label.linked || !is_device_target(image.label.target)) {
    image.label.target = "spir64";
    image.label.arch.clear();
  }
  if (bytes.size() < header_size || bytes.size() % 4 != 0)
    return damaged("the SPIR-V is cut short");
  if (unsigned major = static_cast<uint8_t>(bytes[6]); major > 1)
    return too_new("SPIR-V of version " + Twine(major));
  if (detail == Detail::Archs)
    return Error::success();

  size_t functions = 0;
  bool in_function = false;
  for (StringRef rest = bytes.drop_front(header_size); !rest.empty();) {
    uint16_t opcode = support::endian::read16le(rest.data());
    size_t size = size_t{4} * support::endian::read16le(rest.data() + 2);
    if (size == 0 || size > rest.size())
      return damaged("a SPIR-V instruction has a wrong length");
    // The name follows the execution model and the function's id.
    if (opcode == op_entry_point)
      image.kernels.push_back({.name = rest.slice(12, size).split('\0').first.str()});
    if (opcode == op_function || opcode == op_function_end)
      in_function = opcode == op_function;
    functions += opcode == op_function_end;
    rest = rest.drop_front(size);
  }
  return in_function || (functions == 0 && !image.kernels.empty())
             ? damaged("the SPIR-V is cut short")
             : Error::success();
}

} // namespace offloadkit

// AMD's code object, which describes itself in MessagePack notes: one for each partition of a link.
#include "image/formats/formats.h"

#include <llvm/BinaryFormat/MsgPackDocument.h>

using namespace llvm;
using msgpack::DocNode;

namespace offloadkit {
namespace {

/// The value under `key`, or null unless `map` is a map and the value is of that kind.
DocNode *field(DocNode &map, StringRef key, msgpack::Type kind) {
  if (!map.isMap())
    return nullptr;
  auto found = map.getMap().find(key);
  return found != map.getMap().end() && found->second.getKind() == kind ? &found->second : nullptr;
}

std::optional<uint64_t> number(DocNode &map, StringRef key) {
  DocNode *value = field(map, key, msgpack::Type::UInt);
  return value ? std::optional(value->getUInt()) : std::nullopt;
}

/// LLVM's document crashes on a key that is itself a map or an array.
bool has_only_string_keys(StringRef note) {
  struct Level {
    bool is_map;
    uint64_t left;
  };
  msgpack::Reader reader(note);
  for (std::vector<Level> open{{false, 1}}; !open.empty();) {
    if (open.back().left == 0) {
      open.pop_back();
      continue;
    }
    bool is_key = open.back().left-- % 2 == 0 && open.back().is_map;
    msgpack::Object object;
    if (!expectedToOptional(reader.read(object)).value_or(false) ||
        (is_key && object.Kind != msgpack::Type::String))
      return false;
    if (object.Kind == msgpack::Type::Map)
      open.push_back({true, 2 * object.Length});
    else if (object.Kind == msgpack::Type::Array)
      open.push_back({false, object.Length});
  }
  return true;
}

Error read_metadata(StringRef note, Image &image) {
  msgpack::Document document;
  DocNode *kernels = nullptr;
  if (has_only_string_keys(note) && document.readFromBlob(note, /*Multi=*/false))
    kernels = field(document.getRoot(), "amdhsa.kernels", msgpack::Type::Array);
  if (!kernels)
    return damaged("the metadata of an AMDGPU code object cannot be parsed");
  // As in "amdgcn-amd-amdhsa--gfx90a:xnack+". Unlike the ELF flags, this needs no table of GPUs.
  if (DocNode *target = field(document.getRoot(), "amdhsa.target", msgpack::Type::String))
    image.label.arch = target->getString().substr(target->getString().find("gfx"));
  for (DocNode &kernel : kernels->getArray()) {
    DocNode *name = field(kernel, ".name", msgpack::Type::String);
    if (!name)
      return damaged("an AMDGPU kernel has no name");
    image.kernels.push_back({
        .name = name->getString().str(),
        .registers = number(kernel, ".vgpr_count"),
        .scalar_registers = number(kernel, ".sgpr_count"),
        .spilled_registers = number(kernel, ".vgpr_spill_count").value_or(0) +
                             number(kernel, ".sgpr_spill_count").value_or(0),
        .stack = number(kernel, ".private_segment_fixed_size"),
        .shared_memory = number(kernel, ".group_segment_fixed_size"),
    });
  }
  return Error::success();
}

} // namespace

Error read_hsaco(const Elf &elf, Detail /*detail*/, Image &image) {
  image.label.target = "amdgcn";
  uint8_t abi = elf.header().e_ident[ELF::EI_ABIVERSION];
  if (abi < ELF::ELFABIVERSION_AMDGPU_HSA_V3 || abi > ELF::ELFABIVERSION_AMDGPU_HSA_V6)
    return too_new("AMDGPU code object of version " + Twine(abi + 2));
  bool described = false;
  if (const Elf::Section *notes = elf.section(".note"))
    if (Error error = elf.for_each_note(*notes, "AMDGPU", [&](uint32_t type, StringRef note) {
          described |= type == ELF::NT_AMDGPU_METADATA;
          return type == ELF::NT_AMDGPU_METADATA ? read_metadata(note, image) : Error::success();
        }))
      return error;
  return described ? Error::success() : damaged("an AMDGPU code object has no metadata");
}

} // namespace offloadkit

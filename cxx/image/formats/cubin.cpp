// NVIDIA's machine code.
#include "image/formats/formats.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/DataExtractor.h>

#include <map>

using namespace llvm;

namespace offloadkit {
namespace {

constexpr uint8_t symbol_is_entry = 0x10; // In st_other.
constexpr uint8_t format_sized = 4;
constexpr uint8_t attribute_min_stack_size = 0x12;
constexpr uint8_t attribute_register_count = 0x2f;
constexpr uint32_t unbounded_stack = 0xffffffff;

std::string arch_of(const Elf &elf) {
  uint32_t flags = elf.header().e_flags;
  if (elf.header().e_ident[ELF::EI_ABIVERSION] <= ELF::ELFABIVERSION_CUDA_V1)
    return "sm_" + std::to_string(flags & ELF::EF_CUDA_SM) +
           (flags & ELF::EF_CUDA_ACCELERATORS_V1 ? "a" : "");
  return "sm_" + std::to_string((flags & ELF::EF_CUDA_SM_MASK) >> ELF::EF_CUDA_SM_OFFSET) +
         (flags & ELF::EF_CUDA_ACCELERATORS ? "a" : "");
}

/// .nv.info is a list of attributes. Those wanted here are a symbol's index and a value.
Error read_attributes(StringRef info, std::map<uint32_t, Kernel> &kernels) {
  DataExtractor data(info, /*IsLittleEndian=*/true, 8);
  DataExtractor::Cursor at(0);
  while (at && !data.eof(at)) {
    uint8_t format = data.getU8(at);
    uint8_t attribute = data.getU8(at);
    uint16_t size = data.getU16(at);
    StringRef payload = data.getBytes(at, format == format_sized ? size : 0);
    if (payload.size() != 8)
      continue;
    auto kernel = kernels.find(support::endian::read32le(payload.data()));
    uint32_t value = support::endian::read32le(payload.data() + 4);
    if (kernel == kernels.end())
      continue;
    if (attribute == attribute_register_count)
      kernel->second.registers = value;
    else if (attribute == attribute_min_stack_size && value != unbounded_stack)
      kernel->second.stack = value;
  }
  return at.takeError();
}

} // namespace

Error read_cubin(const Elf &elf, Detail detail, Image &image) {
  image.label.target = "nvptx";
  if (unsigned abi = elf.header().e_ident[ELF::EI_ABIVERSION]; abi > ELF::ELFABIVERSION_CUDA_V2)
    return too_new("cubin of ABI version " + Twine(abi));
  // Only the fat binary tells sm_100f from sm_100.
  if (std::string arch = arch_of(elf);
      image.label.arch != arch + 'a' && image.label.arch != arch + 'f')
    image.label.arch = arch;
  if (detail == Detail::Archs)
    return Error::success();

  StringMap<uint64_t> shared;
  for (const Elf::Section &section : elf.sections())
    if (StringRef name = section.name; name.consume_front(".nv.shared."))
      shared[name] = section.header->sh_size;
  auto symbols = elf.symbols();
  if (!symbols)
    return symbols.takeError();
  if (symbols->empty())
    return damaged("a cubin has no symbol table");
  std::map<uint32_t, Kernel> kernels;
  for (auto [index, symbol] : enumerate(*symbols))
    if (symbol.entry->getType() == ELF::STT_FUNC && symbol.entry->isDefined() &&
        (symbol.entry->st_other & symbol_is_entry))
      kernels[index] = {.name = symbol.name.str(), .shared_memory = shared.lookup(symbol.name)};
  if (const Elf::Section *info = elf.section(".nv.info"))
    if (Error error = read_attributes(info->bytes, kernels))
      return error;
  append_range(image.kernels, make_second_range(kernels));
  return Error::success();
}

} // namespace offloadkit

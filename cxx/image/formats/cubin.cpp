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
constexpr uint8_t info_min_stack_size = 0x12;
constexpr uint8_t info_register_count = 0x2f;
constexpr uint8_t compat_arch_specific = 0x09;
constexpr uint32_t unbounded_stack = 0xffffffff;

/// Visits the attributes in a section, if it is there. Each is a format, a kind, and either a value
/// of two bytes or the size of the value that follows.
Error for_each_attribute(const Elf::Section *section,
                         function_ref<void(uint8_t kind, StringRef value)> visit) {
  DataExtractor data(section ? section->bytes : "", /*IsLittleEndian=*/true, 8);
  DataExtractor::Cursor at(0);
  while (at && !data.eof(at)) {
    uint8_t format = data.getU8(at);
    uint8_t kind = data.getU8(at);
    StringRef value = data.getBytes(at, format == format_sized ? data.getU16(at) : 2);
    visit(kind, value);
  }
  return at.takeError();
}

Expected<std::string> arch_of(const Elf &elf) {
  uint32_t flags = elf.header().e_flags;
  bool is_first_abi = elf.header().e_ident[ELF::EI_ABIVERSION] <= ELF::ELFABIVERSION_CUDA_V1;
  uint32_t sm = is_first_abi ? flags & ELF::EF_CUDA_SM
                             : (flags & ELF::EF_CUDA_SM_MASK) >> ELF::EF_CUDA_SM_OFFSET;
  bool specific = flags & (is_first_abi ? ELF::EF_CUDA_ACCELERATORS_V1 : ELF::EF_CUDA_ACCELERATORS);
  // CUDA 13 says so here instead.
  if (Error error =
          for_each_attribute(elf.section(".nv.compat"), [&](uint8_t kind, StringRef value) {
            specific |= kind == compat_arch_specific && value.starts_with("\1");
          }))
    return error;
  return "sm_" + std::to_string(sm) + (specific ? "a" : "");
}

/// The attributes wanted here are a symbol's index and a number.
Error read_resources(const Elf &elf, std::map<uint32_t, Kernel> &kernels) {
  return for_each_attribute(elf.section(".nv.info"), [&](uint8_t kind, StringRef value) {
    auto kernel =
        value.size() == 8 ? kernels.find(support::endian::read32le(value.data())) : kernels.end();
    if (kernel == kernels.end())
      return;
    uint32_t number = support::endian::read32le(value.data() + 4);
    if (kind == info_register_count)
      kernel->second.registers = number;
    else if (kind == info_min_stack_size && number != unbounded_stack)
      kernel->second.stack = number;
  });
}

} // namespace

Error read_cubin(const Elf &elf, Detail detail, Image &image) {
  image.label.target = "nvptx";
  if (unsigned abi = elf.header().e_ident[ELF::EI_ABIVERSION]; abi > ELF::ELFABIVERSION_CUDA_V2)
    return too_new("cubin of ABI version " + Twine(abi));
  auto arch = arch_of(elf);
  if (!arch)
    return arch.takeError();
  // Only the fat binary tells sm_100f from sm_100.
  if (image.label.arch != *arch + 'f')
    image.label.arch = *arch;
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
  if (Error error = read_resources(elf, kernels))
    return error;
  append_range(image.kernels, make_second_range(kernels));
  return Error::success();
}

} // namespace offloadkit

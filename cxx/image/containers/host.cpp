// Where compilers put device images in host binaries. Only sections are used, never symbols, so a
// stripped binary reads the same.
#include "image/compression.h"
#include "image/containers/containers.h"
#include "image/module.h"

#include <llvm/IR/Constants.h>

#include <map>

using namespace llvm;

namespace offloadkit {
namespace {

/// Sections that hold containers end to end, and the target that each name implies.
constexpr std::array<std::pair<StringRef, StringRef>, 4> container_sections{{
    {".nv_fatbin", "nvptx"},
    {"__nv_relfatbin", "nvptx"},
    {".hip_fatbin", "amdgcn"},
    {".llvm.offloading", ""},
}};

Error visit_section(StringRef name, StringRef bytes, Label label, VisitPart visit) {
  if (name.consume_front(bundle_magic))
    return visit_bundle_entry(name, bytes, label, visit);
  for (auto [known, target] : container_sections)
    if (name == known && !bytes.empty()) {
      label.target = target;
      return visit(bytes, label);
    }
  return Error::success();
}

/// The images of a SYCL link. Those of one target share a section, and only the table says where
/// each ends: it has a pointer and a size for each. In an object it is split over several sections.
class LinkedImages {
public:
  explicit LinkedImages(const Elf &elf) : elf_(elf) {}

  Error visit_all(Label label, VisitPart visit) {
    if (!elf_.section(table_name))
      return Error::success();
    if (Error error = read_relocations())
      return error;
    label.linked = true;
    for (const Elf::Section &section : elf_.sections())
      for (uint64_t row = 0; section.name == table_name && row < section.bytes.size();
           row += row_size)
        if (Error error = visit_row({&section, row}, label, visit))
          return error;
    return Error::success();
  }

  /// Whether the table accounts for all of `section` but its padding.
  bool covers(const Elf::Section &section) {
    uint64_t end = 0;
    for (auto [offset, size] : listed_[&section]) {
      if (!section.bytes.slice(end, offset).ltrim('\0').empty())
        return false;
      end = offset + size;
    }
    return section.bytes.substr(end).ltrim('\0').empty();
  }

private:
  static constexpr StringLiteral table_name = ".tgtimg";
  static constexpr uint64_t row_size = 16;

  struct Place {
    const Elf::Section *section = nullptr;
    uint64_t offset = 0;

    StringRef rest() const { return section ? section->bytes.substr(offset) : ""; }
    auto operator<=>(const Place &) const = default;
  };

  Error visit_row(Place row, Label label, VisitPart visit) {
    if (row.rest().size() < row_size)
      return damaged("the table of images is cut short");
    auto relocated = pointers_.find(row);
    Place image = relocated != pointers_.end()
                      ? relocated->second
                      : at_address(support::endian::read64le(row.rest().data()));
    uint64_t size = support::endian::read64le(row.rest().data() + 8);
    if (size == 0)
      return Error::success();
    // With --offload-compress the table gives the size before compression.
    size = frame_size(image.rest()).value_or(size);
    if (!image.section || image.rest().size() < size)
      return damaged("the table of images points outside the file's sections");
    // The old driver's name for the section ends in the target; the new driver's is the target.
    label.target = target_of(image.section->name.substr(image.section->name.find('-') + 1));
    listed_[image.section].emplace(image.offset, size);
    return visit(image.rest().take_front(size), label);
  }

  /// In an object, and in a library or PIE from lld, the pointers are only in the relocations.
  Error read_relocations() {
    bool is_object = elf_.header().e_type == ELF::ET_REL;
    std::vector<Elf::Symbol> symbols;
    if (is_object)
      if (Error error = elf_.symbols().moveInto(symbols))
        return error;
    for (const Elf::Section &section : elf_.sections()) {
      if (section.header->sh_type != ELF::SHT_RELA ||
          !(is_object || (section.header->sh_flags & ELF::SHF_ALLOC)))
        continue;
      auto relocations = elf_.file().relas(*section.header);
      if (!relocations)
        return relocations.takeError();
      for (const Elf::File::Elf_Rela &relocation : *relocations) {
        Place row = is_object ? in_section(section.header->sh_info, relocation.r_offset)
                              : at_address(relocation.r_offset);
        if (row.section && row.section->name == table_name)
          pointers_[row] =
              is_object ? at_symbol(symbols, relocation) : at_address(relocation.r_addend);
      }
    }
    return Error::success();
  }

  Place in_section(uint32_t index, uint64_t offset) const {
    return index < elf_.sections().size() ? Place{&elf_.sections()[index], offset} : Place{};
  }

  Place at_address(uint64_t address) const {
    for (const Elf::Section &section : elf_.sections())
      if ((section.header->sh_flags & ELF::SHF_ALLOC) &&
          address - section.header->sh_addr < section.bytes.size())
        return {&section, address - section.header->sh_addr};
    return {};
  }

  Place at_symbol(ArrayRef<Elf::Symbol> symbols, const Elf::File::Elf_Rela &relocation) const {
    uint32_t index = relocation.getSymbol(/*isMips64EL=*/false);
    if (index >= symbols.size())
      return {};
    const Elf::File::Elf_Sym &symbol = *symbols[index].entry;
    return in_section(symbol.st_shndx, symbol.st_value + relocation.r_addend);
  }

  const Elf &elf_;
  std::map<Place, Place> pointers_;
  std::map<const Elf::Section *, std::map<uint64_t, uint64_t>> listed_;
};

bool holds_linked_images(const Elf::Section &section) {
  return (section.header->sh_flags & ELF::SHF_ALLOC) &&
         (section.name.starts_with(bundle_magic) || is_device_target(target_of(section.name)));
}

} // namespace

Error open_host_elf(const Elf &elf, const Label &label, VisitPart visit) {
  LinkedImages linked(elf);
  if (Error error = linked.visit_all(label, visit))
    return error;
  for (const Elf::Section &section : elf.sections()) {
    if (!holds_linked_images(section)) {
      if (Error error = visit_section(section.name, section.bytes, label, visit))
        return error;
    } else if (!linked.covers(section)) {
      return damaged(section.name + " holds images that the table .tgtimg does not list");
    }
  }
  return Error::success();
}

Error open_host_bitcode(StringRef bytes, const Label &label, VisitPart visit) {
  return for_each_module(bytes, [&](Module &module) -> Error {
    for (const GlobalVariable &variable : module.globals())
      if (variable.hasInitializer())
        if (const auto *data = dyn_cast<ConstantDataArray>(variable.getInitializer()))
          if (Error error =
                  visit_section(variable.getSection(), data->getRawDataValues(), label, visit))
            return error;
    return Error::success();
  });
}

bool names_kernels(const Elf &elf) {
  // The old driver lists "TARGET.SYMBOL" here, and a kernel's symbol is the name of a type.
  const Elf::Section *symbols = elf.section(".tgtsym");
  return symbols && symbols->bytes.contains("._ZTS");
}

} // namespace offloadkit

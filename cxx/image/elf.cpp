#include "image/elf.h"

#include "image/image.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace offloadkit {

Expected<Elf> Elf::open(StringRef bytes) {
  if (object::getElfArchType(bytes) !=
      std::pair<unsigned char, unsigned char>(ELF::ELFCLASS64, ELF::ELFDATA2LSB))
    return damaged("not a 64-bit little-endian ELF file");
  auto file = File::create(bytes);
  if (!file)
    return file.takeError();
  if (file->getHeader().e_shoff % alignof(File::Elf_Shdr) != 0)
    return damaged("the section table is misaligned");
  Elf elf(std::move(*file));
  auto headers = elf.file_.sections();
  if (!headers)
    return headers.takeError();
  auto names = elf.file_.getSectionStringTable(*headers);
  if (!names)
    return names.takeError();
  if (names->empty())
    return damaged("the ELF file has no table of named sections");
  for (const File::Elf_Shdr &header : *headers) {
    auto name = elf.file_.getSectionName(header, *names);
    if (!name)
      return name.takeError();
    ArrayRef<uint8_t> contents;
    if (header.sh_type != ELF::SHT_NOBITS && !name->empty())
      if (Error error = elf.file_.getSectionContents(header).moveInto(contents))
        return error;
    elf.sections_.push_back({*name, toStringRef(contents), &header});
  }
  return elf;
}

const Elf::Section *Elf::section(StringRef name) const {
  auto found = find_if(sections_, [&](const Section &section) { return section.name == name; });
  return found == sections_.end() ? nullptr : &*found;
}

Expected<std::vector<Elf::Symbol>> Elf::symbols() const {
  std::vector<Symbol> symbols;
  const Section *table = section(".symtab");
  if (!table)
    return symbols;
  auto entries = file_.symbols(table->header);
  if (!entries)
    return entries.takeError();
  auto names = file_.getStringTableForSymtab(*table->header);
  if (!names)
    return names.takeError();
  for (const File::Elf_Sym &entry : *entries) {
    auto name = entry.getName(*names);
    if (!name)
      return name.takeError();
    symbols.push_back({*name, &entry});
  }
  return symbols;
}

Error Elf::for_each_note(const Section &section, StringRef owner,
                         function_ref<Error(uint32_t, StringRef)> visit) const {
  if (section.header->sh_type != ELF::SHT_NOTE || section.header->sh_offset % 4 != 0)
    return damaged(section.name + " is not a section of notes");
  Error error = Error::success();
  for (const File::Elf_Note &note : file_.notes(*section.header, error))
    if (note.getName() == owner)
      if (Error failed = visit(note.getType(), note.getDescAsStringRef(4)))
        return joinErrors(std::move(error), std::move(failed));
  return error;
}

} // namespace offloadkit

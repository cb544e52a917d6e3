// A 64-bit little-endian ELF file whose section table has been checked, which is what host binaries
// and most device images are. It refers to the bytes that it was made from.
#pragma once

#include <llvm/Object/ELF.h>

#include <vector>

namespace offloadkit {

class Elf {
public:
  using File = llvm::object::ELF64LEFile;

  struct Section {
    llvm::StringRef name;
    llvm::StringRef bytes; ///< Empty if the section takes no room in the file.
    const File::Elf_Shdr *header;
  };

  struct Symbol {
    llvm::StringRef name;
    const File::Elf_Sym *entry;
  };

  /// `bytes` must be aligned to 8.
  static llvm::Expected<Elf> open(llvm::StringRef bytes);

  const File &file() const { return file_; }
  const File::Elf_Ehdr &header() const { return file_.getHeader(); }
  llvm::ArrayRef<Section> sections() const { return sections_; }

  /// The first section of that name, or null.
  const Section *section(llvm::StringRef name) const;

  /// The static symbol table, in its order. A stripped file has none.
  llvm::Expected<std::vector<Symbol>> symbols() const;

  /// Visits the notes in `section` that belong to `owner`.
  llvm::Error
  for_each_note(const Section &section, llvm::StringRef owner,
                llvm::function_ref<llvm::Error(uint32_t type, llvm::StringRef bytes)> visit) const;

private:
  explicit Elf(File file) : file_(std::move(file)) {}

  File file_;
  std::vector<Section> sections_;
};

} // namespace offloadkit

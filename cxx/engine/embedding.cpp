#include "engine/embedding.h"

#include "engine/probe.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>
#include <set>

using llvm::StringRef;
using namespace llvm::ELF;

namespace offloadkit {
namespace {

constexpr const char *embed_option = "-fembed-offload-object=";

/// With these, other outputs are named after the object, or the object is not all that is written.
constexpr StringRef obstacles[] = {"-split-dwarf-*", "-coverage-*", "-fembed-bitcode*", "-ftime-*",
                                   "-object-file-name=*"};

Arguments without_embedding(Arguments argv) {
  remove_option(argv, embed_option);
  std::erase(argv, new_driver_option);
  return argv;
}

template <typename T> T read_at(StringRef bytes, size_t offset) {
  T value{};
  const StringRef part = bytes.substr(offset, sizeof value);
  std::memcpy(&value, part.data(), part.size());
  return value;
}

std::vector<Elf64_Shdr> section_headers(StringRef object) {
  const auto header = read_at<Elf64_Ehdr>(object, 0);
  std::vector<Elf64_Shdr> sections(header.e_shnum);
  for (size_t i = 0; i < header.e_shnum; ++i)
    sections[i] = read_at<Elf64_Shdr>(object, header.e_shoff + i * sizeof(Elf64_Shdr));
  return sections;
}

/// Appends the section, longer copies of the tables of names and of sections, and nothing moves.
/// llvm-objcopy would do, but cannot align a section that it adds.
std::optional<std::string> with_section(std::string object, StringRef package) {
  auto header = read_at<Elf64_Ehdr>(object, 0);
  std::vector<Elf64_Shdr> sections = section_headers(object);
  if (!header.checkMagic() || header.getFileClass() != ELFCLASS64 ||
      header.e_shstrndx >= sections.size() || sections.size() + 1 >= SHN_LORESERVE)
    return std::nullopt;
  constexpr size_t alignment = 8;
  const auto append = [&](StringRef bytes) {
    const size_t offset = llvm::alignTo(object.size(), alignment);
    object.resize(offset);
    object += bytes;
    return offset;
  };
  const Elf64_Shdr old_names = sections[header.e_shstrndx];
  const std::string names = StringRef(object).substr(old_names.sh_offset, old_names.sh_size).str() +
                            ".llvm.offloading" + '\0';
  sections[header.e_shstrndx].sh_offset = append(names);
  sections[header.e_shstrndx].sh_size = names.size();
  sections.push_back({.sh_name = static_cast<Elf64_Word>(old_names.sh_size),
                      .sh_type = SHT_LLVM_OFFLOADING,
                      .sh_flags = SHF_EXCLUDE,
                      .sh_offset = append(package),
                      .sh_size = package.size(),
                      .sh_addralign = alignment});
  header.e_shnum = sections.size();
  header.e_shoff =
      append({reinterpret_cast<char *>(sections.data()), sections.size() * sizeof(Elf64_Shdr)});
  std::memcpy(object.data(), &header, sizeof header);
  return object;
}

/// Describes each section but the tables, which refer to the others by their order.
std::multiset<std::string> sections_of(StringRef object) {
  const std::vector<Elf64_Shdr> sections = section_headers(object);
  std::multiset<std::string> described;
  for (const Elf64_Shdr &section : sections) {
    const size_t names =
        sections[read_at<Elf64_Ehdr>(object, 0).e_shstrndx % sections.size()].sh_offset;
    Encoder encoder;
    encoder(object.substr(names + section.sh_name).split('\0').first, section.sh_type,
            section.sh_flags, section.sh_addralign,
            object.substr(section.sh_offset, section.sh_size));
    if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_STRTAB)
      described.insert(encoder.bytes);
  }
  return described;
}

bool sections_come_out_alike(Probe &probe) {
  const StringRef package = "device code";
  const Arguments whole{
      "-fsycl-is-host",  "-emit-obj",
      new_driver_option, embed_option + probe.write(package),
      "-include",        probe.write("int value = 1; int twice(int x) { return 2 * x; }")};
  const auto direct = probe.compile(whole), bare = probe.compile(without_embedding(whole));
  const auto joined = bare ? with_section(read_file(*bare).value_or(""), package) : std::nullopt;
  return direct && joined && sections_of(read_file(*direct).value_or("")) == sections_of(*joined);
}

} // namespace

std::optional<Task> without_device_code(const Job &job, const Task &task, Seat &seat) {
  const Arguments &argv = task.argv;
  const auto embeds = [](StringRef argument) { return argument.starts_with(embed_option); };
  if (job.engine.settings.exact || task.role.kind != "host-compile" ||
      llvm::count_if(argv, embeds) != 1 || !has_any(argv, {"-fsycl-is-host"}) ||
      !has_any(argv, {"-emit-obj"}) || value_of(argv, "-o").empty() || has_any(argv, obstacles))
    return std::nullopt;
  seat.reset();
  if (!probe_passes(job, argv, "embed", sections_come_out_alike))
    return std::nullopt;
  Task bare{without_embedding(argv), task.role, task.identity};
  llvm::find(bare.argv, "-o")[1] = job.scratch->fresh("host.o");
  return bare;
}

bool embed_device_code(const Job &job, const Arguments &whole, const Arguments &bare) {
  const auto package = read_file(path_from(job.site.cwd, value_of(whole, embed_option)));
  const auto object = read_file(value_of(bare, "-o").str());
  const auto joined = package && object ? with_section(*object, *package) : std::nullopt;
  return joined && replace_file(path_from(job.site.cwd, value_of(whole, "-o")), *joined);
}

} // namespace offloadkit

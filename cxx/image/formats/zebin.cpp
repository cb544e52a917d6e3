// Intel's GPU binary, which describes its kernels in YAML. Its arch is given as an IP version, such
// as "12.60.7".
#include "image/formats/formats.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLTraits.h>

using namespace llvm;

namespace {

struct Environment {
  std::optional<uint64_t> grf_count;
  std::optional<uint64_t> private_size;
  std::optional<uint64_t> spill_size;
  uint64_t slm_size = 0;
};

struct Buffer {};

struct ZeKernel {
  std::string name;
  Environment environment;
  std::vector<Buffer> buffers;
};

struct ZeInfo {
  std::string version;
  std::vector<ZeKernel> kernels;
};

} // namespace

LLVM_YAML_IS_SEQUENCE_VECTOR(Buffer)
LLVM_YAML_IS_SEQUENCE_VECTOR(ZeKernel)

template <> struct yaml::MappingTraits<Environment> {
  static void mapping(IO &io, Environment &environment) {
    io.mapOptional("grf_count", environment.grf_count);
    io.mapOptional("private_size", environment.private_size);
    io.mapOptional("spill_size", environment.spill_size);
    io.mapOptional("slm_size", environment.slm_size);
  }
};

template <> struct yaml::MappingTraits<Buffer> {
  static void mapping(IO &, Buffer &) {}
};

template <> struct yaml::MappingTraits<ZeKernel> {
  static void mapping(IO &io, ZeKernel &kernel) {
    io.mapRequired("name", kernel.name);
    io.mapRequired("execution_env", kernel.environment);
    io.mapOptional("per_thread_memory_buffers", kernel.buffers);
  }
};

template <> struct yaml::MappingTraits<ZeInfo> {
  static void mapping(IO &io, ZeInfo &info) {
    io.mapRequired("version", info.version);
    if (info.version.starts_with("1."))
      io.mapOptional("kernels", info.kernels);
  }
};

namespace offloadkit {
namespace {

constexpr uint32_t note_product_config = 6;

/// The entry that holds a program's callable functions. It is no kernel of the user's.
constexpr StringLiteral function_table = "Intel_Symbol_Table_Void_Program";

Kernel describe(const ZeKernel &kernel) {
  const Environment &environment = kernel.environment;
  Kernel described{.name = kernel.name,
                   .registers = environment.grf_count,
                   .shared_memory = environment.slm_size};
  // A size of zero is left out. Older compilers leave both out and give only the buffers' total.
  if (kernel.buffers.empty() || environment.private_size || environment.spill_size) {
    described.spilled_bytes = environment.spill_size.value_or(0);
    described.stack = environment.private_size.value_or(0);
  }
  return described;
}

} // namespace

Error read_zebin(const Elf &elf, Detail detail, Image &image) {
  image.label.target = "spir64_gen";
  if (const Elf::Section *notes = elf.section(".note.intelgt.compat"))
    if (Error error = elf.for_each_note(*notes, "IntelGT", [&](uint32_t type, StringRef note) {
          if (type == note_product_config && note.size() == 4)
            if (uint32_t ip = support::endian::read32le(note.data()))
              image.label.arch = formatv("{0}.{1}.{2}", ip >> 22U, (ip >> 14U) & 0xffU, ip & 0x3fU);
          return Error::success();
        }))
      return error;
  if (detail == Detail::Archs)
    return Error::success();

  const Elf::Section *text = elf.section(".ze_info");
  auto is_code = [](const Elf::Section &section) { return section.name.starts_with(".text"); };
  if (!text)
    return any_of(elf.sections(), is_code) ? damaged("a zebin has code but no .ze_info")
                                           : Error::success();
  ZeInfo info;
  std::string terminated = text->bytes.str();
  yaml::Input input(terminated, nullptr, [](const SMDiagnostic &, void *) {});
  input.setAllowUnknownKeys(true);
  input >> info;
  if (input.error() || info.version.empty())
    return damaged("the .ze_info of a zebin cannot be parsed");
  if (!info.version.starts_with("1."))
    return too_new("zebin of version " + info.version);
  for (const ZeKernel &kernel : info.kernels)
    if (kernel.name != function_table)
      image.kernels.push_back(describe(kernel));
  return Error::success();
}

} // namespace offloadkit

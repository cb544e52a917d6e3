// Machine code for a CPU that serves as the device. It says nothing of its kernels' resources.
#include "image/formats/formats.h"

using namespace llvm;

namespace offloadkit {

Error read_cpu_binary(const Elf &elf, Detail detail, Image &image) {
  if (elf.header().e_type == opencl_executable) {
    // ocloc wrote the same type of file before there were zebins.
    const Elf::Section *ir = elf.section(".ocl.ir");
    if (!ir)
      return too_new("OpenCL program binary of an unknown kind");
    image.label.target = "spir64_x86_64";
    // The machine code does not tell kernels from their vectorised variants. The IR beside it does.
    return read_bitcode(ir->bytes, detail, image);
  }
  auto symbols = elf.symbols();
  if (!symbols)
    return symbols.takeError();
  for (const Elf::Symbol &symbol : *symbols)
    if (symbol.entry->getType() == ELF::STT_FUNC && symbol.entry->isExternal() &&
        symbol.name.starts_with("__omp_offloading_"))
      image.kernels.push_back({.name = symbol.name.str()});
  return Error::success();
}

} // namespace offloadkit

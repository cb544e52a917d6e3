// The containers and image formats that offloadkit parses itself must refuse any damage cleanly.
#include "image/compression.h"
#include "image/containers/containers.h"
#include "image/formats/formats.h"

#include <llvm/Support/Endian.h>
#include <llvm/Support/MemoryBuffer.h>

#include <cstdlib>

using namespace llvm;
using namespace offloadkit;

namespace {

/// Reads every byte, so that the sanitizer sees a part that reaches outside its container.
Error touch(StringRef part, const Label &) {
  volatile size_t zeros = part.count('\0');
  (void)zeros;
  return Error::success();
}

void read_elf(StringRef bytes) {
  auto elf = Elf::open(bytes);
  if (!elf)
    return consumeError(elf.takeError());
  consumeError(open_host_elf(*elf, {}, touch));
  for (auto *read : {read_cubin, read_hsaco, read_zebin}) {
    Image image;
    consumeError(read(*elf, Detail::Kernels, image));
  }
}

} // namespace

// The readers are called directly, since find_images would pass bitcode on to LLVM, which may
// abort. NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef bytes(reinterpret_cast<const char *>(data), size);
  read_elf(bytes);
  consumeError(open_archive(bytes.starts_with("!<arch>") ? bytes : "", "", {}, touch));
  for (auto *take : {take_fatbin, take_bundle, take_compressed_bundle, take_offload_binary}) {
    StringRef rest = bytes;
    // A reader that took nothing would be given the same bytes for ever.
    if (!errorToBool(take(rest, {}, touch)) && rest.size() >= bytes.size())
      std::abort();
  }
  for (auto *read : {read_ptx, read_spirv}) {
    Image image;
    consumeError(read(bytes, Detail::Kernels, image));
  }
  if (size >= 2)
    consumeError(decompress(Compression::Lz4, bytes.drop_front(2), support::endian::read16le(data))
                     .takeError());
  return 0;
}

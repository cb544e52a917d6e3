// LLVM's offload binary, in which the new driver carries one image and its triple and arch.
#include "image/containers/containers.h"

#include <llvm/Object/OffloadBinary.h>

using namespace llvm;
using object::OffloadBinary;

namespace offloadkit {
namespace {

/// LLVM's reader follows the offsets of the strings and the size of the image without a check.
bool stays_inside(StringRef bytes, uint64_t entry_offset) {
  auto holds = [&](uint64_t offset, uint64_t count, uint64_t size) {
    return offset % 8 == 0 && offset <= bytes.size() && count <= (bytes.size() - offset) / size;
  };
  if (!holds(entry_offset, 1, sizeof(OffloadBinary::Entry)))
    return false;
  const auto &entry = *reinterpret_cast<const OffloadBinary::Entry *>(bytes.data() + entry_offset);
  if (!holds(entry.ImageOffset, entry.ImageSize, 1) ||
      !holds(entry.StringOffset, entry.NumStrings, sizeof(OffloadBinary::StringEntry)))
    return false;
  ArrayRef strings(
      reinterpret_cast<const OffloadBinary::StringEntry *>(bytes.data() + entry.StringOffset),
      entry.NumStrings);
  size_t last_end = bytes.rfind('\0');
  return all_of(strings, [&](const OffloadBinary::StringEntry &string) {
    return std::max(string.KeyOffset, string.ValueOffset) <= last_end;
  });
}

} // namespace

Error take_offload_binary(StringRef &bytes, const Label &label, VisitPart visit) {
  OffloadBinary::Header header{};
  std::memcpy(static_cast<void *>(&header), bytes.data(), std::min(sizeof header, bytes.size()));
  if (header.Version > OffloadBinary::Version)
    return too_new("offload binary of version " + Twine(header.Version));
  if (header.Size < sizeof header || header.Size > bytes.size())
    return damaged("an offload binary is cut short");
  auto aligned = MemoryBuffer::getMemBufferCopy(bytes.take_front(header.Size));
  bytes = bytes.drop_front(header.Size);
  if (!stays_inside(aligned->getBuffer(), header.EntryOffset))
    return damaged("an offload binary points outside itself");
  auto binary = OffloadBinary::create(*aligned);
  if (!binary)
    return binary.takeError();
  Label inner = label;
  inner.target = target_of((*binary)->getTriple());
  inner.arch = (*binary)->getArch() == "generic" ? "" : (*binary)->getArch();
  return visit((*binary)->getImage(), inner);
}

} // namespace offloadkit

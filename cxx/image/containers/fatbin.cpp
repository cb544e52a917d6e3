// NVIDIA's fat binary: a header, then entries that each have a header and a cubin or PTX. NVIDIA
// does not publish the layout; the tests compare what is read here with cuobjdump's account.
#include "image/compression.h"
#include "image/containers/containers.h"

#include <llvm/Support/Endian.h>

using namespace llvm;
using namespace llvm::support;

namespace offloadkit {
namespace {

struct Header {
  ulittle32_t magic;
  ulittle16_t version;
  ulittle16_t header_size;
  ulittle64_t payload_size;
};

struct Entry {
  ulittle16_t kind;
  ulittle16_t version;
  ulittle32_t header_size;
  ulittle64_t payload_size;
  ulittle32_t compressed_size;
  ulittle32_t options_offset;
  ulittle32_t code_version;
  ulittle32_t sm;
  ulittle64_t name;
  ulittle64_t flags;
  ulittle64_t reserved;
  ulittle64_t decompressed_size;
};

constexpr uint64_t flag_lz4 = 0x2000;
constexpr uint64_t flag_zstd = 0x8000;
constexpr uint64_t flag_arch_specific = 0x100000;
constexpr uint64_t flag_family_specific = 0x200000;

/// Takes a header of type T, and the payload that it announces, off the front of `bytes`.
template <typename T> Expected<StringRef> take_record(StringRef &bytes, T &header) {
  if (bytes.size() >= sizeof header) {
    std::memcpy(&header, bytes.bytes_begin(), sizeof header);
    StringRef rest = bytes.substr(header.header_size);
    if (header.header_size >= sizeof header && header.header_size <= bytes.size() &&
        header.payload_size <= rest.size()) {
      bytes = rest.drop_front(header.payload_size);
      return rest.take_front(header.payload_size);
    }
  }
  return damaged("a CUDA fat binary is cut short");
}

Error visit_entry(const Entry &entry, StringRef payload, Label label, VisitPart visit) {
  label.target = "nvptx";
  label.arch = "sm_" + std::to_string(entry.sm);
  if (entry.flags & (flag_arch_specific | flag_family_specific))
    label.arch += entry.flags & flag_arch_specific ? 'a' : 'f';
  if (!(entry.flags & (flag_lz4 | flag_zstd)))
    return visit(payload, label);
  auto bytes = decompress(entry.flags & flag_lz4 ? Compression::Lz4 : Compression::Zstd,
                          payload.take_front(entry.compressed_size), entry.decompressed_size);
  return bytes ? visit(*bytes, label) : bytes.takeError();
}

} // namespace

Error take_fatbin(StringRef &bytes, const Label &label, VisitPart visit) {
  Header header{};
  auto entries = take_record(bytes, header);
  if (!entries)
    return entries.takeError();
  if (header.version > 1)
    return too_new("CUDA fat binary of version " + Twine(header.version));
  while (!entries->empty()) {
    Entry entry{};
    auto payload = take_record(*entries, entry);
    if (!payload)
      return payload.takeError();
    if (Error error = visit_entry(entry, *payload, label, visit))
      return error;
  }
  return Error::success();
}

} // namespace offloadkit

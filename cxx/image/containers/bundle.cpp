// clang-offload-bundler's binary format, plain and compressed. LLVM's own reader of the entries
// does not check them against the size of the bundle.
#include "image/compression.h"
#include "image/containers/containers.h"

#include <llvm/Object/OffloadBundle.h>
#include <llvm/Support/DataExtractor.h>

using namespace llvm;

namespace offloadkit {

Error visit_bundle_entry(StringRef id, StringRef bytes, Label label, VisitPart visit) {
  // KIND-ARCH-VENDOR-OS, an environment that is "unknown", empty or left out, and the GPU.
  SmallVector<StringRef, 5> fields;
  id.split(fields, '-', /*MaxSplit=*/4);
  fields.resize(5);
  if (fields[0] == "host" || bytes.empty())
    return Error::success();
  label.target = target_of(fields[1]);
  fields[4].consume_front("unknown");
  label.arch = is_device_target(label.target) ? fields[4].ltrim('-') : "";
  return visit(bytes, label);
}

Error take_bundle(StringRef &bytes, const Label &label, VisitPart visit) {
  DataExtractor data(bytes, /*IsLittleEndian=*/true, 8);
  DataExtractor::Cursor at(bundle_magic.size());
  uint64_t end = 0;
  for (uint64_t count = data.getU64(at); at && count > 0; --count) {
    uint64_t offset = data.getU64(at);
    uint64_t size = data.getU64(at);
    StringRef id = data.getBytes(at, data.getU64(at));
    if (!at)
      break;
    if (offset > bytes.size() || size > bytes.size() - offset)
      return damaged("the entry " + id + " lies outside its offload bundle");
    end = std::max(end, offset + size);
    if (Error error = visit_bundle_entry(id, bytes.substr(offset, size), label, visit))
      return error;
  }
  if (!at)
    return damaged("an offload bundle is cut short: " + toString(at.takeError()));
  bytes = bytes.drop_front(std::max(end, at.tell()));
  return Error::success();
}

Error take_compressed_bundle(StringRef &bytes, const Label &label, VisitPart visit) {
  using Bundle = object::CompressedOffloadBundle;
  constexpr std::array<size_t, 4> header_sizes{0, 20, 24, 32}; // By version.
  uint16_t version = bytes.size() < 6 ? 0 : support::endian::read16le(bytes.data() + 4);
  if (version >= header_sizes.size())
    return too_new("compressed offload bundle of version " + Twine(version));
  if (version == 0 || bytes.size() < header_sizes[version])
    return damaged("a compressed offload bundle has no valid header");
  // LLVM copies the longest kind of header, whichever it is given.
  std::string front = bytes.take_front(header_sizes.back()).str();
  front.resize(header_sizes.back());
  auto header = Bundle::CompressedBundleHeader::tryParse(front);
  if (!header)
    return header.takeError();
  size_t size = header->FileSize.value_or(bytes.size());
  if (size < header_sizes[version] || size > bytes.size())
    return damaged("a compressed offload bundle is cut short");
  auto bundle =
      decompress(header->CompressionFormat == compression::Format::Zlib ? Compression::Zlib
                                                                        : Compression::Zstd,
                 bytes.slice(header_sizes[version], size), header->UncompressedFileSize);
  bytes = bytes.drop_front(size);
  return bundle ? visit(*bundle, label) : bundle.takeError();
}

} // namespace offloadkit

#include "image/compression.h"

#include "image/image.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/DataExtractor.h>
#include <zstd.h>

using namespace llvm;

namespace offloadkit {
namespace {

/// An LZ4 block, which LLVM cannot read: runs of literals, each but the last followed by a copy of
/// earlier output.
Expected<SmallString<0>> decompress_lz4(StringRef packed, uint64_t size) {
  DataExtractor data(packed, /*IsLittleEndian=*/true, 8);
  DataExtractor::Cursor at(0);
  auto length = [&](uint64_t total) {
    for (bool more = total == 15; more;) {
      uint8_t part = data.getU8(at);
      total += part;
      more = part == 255;
    }
    return total;
  };
  SmallString<0> bytes;
  while (at && bytes.size() < size) {
    uint8_t token = data.getU8(at);
    bytes += data.getBytes(at, length(token >> 4U));
    if (data.eof(at))
      break;
    uint16_t distance = data.getU16(at);
    uint64_t count = length(token & 15U) + 4;
    if (distance == 0 || distance > bytes.size() || bytes.size() + count > size)
      return joinErrors(at.takeError(), damaged("LZ4 data copies from outside the image"));
    while (count-- > 0)
      bytes.push_back(bytes[bytes.size() - distance]);
  }
  if (!at)
    return at.takeError();
  return bytes;
}

Expected<SmallString<0>> decompress_with_llvm(Compression method, StringRef packed, size_t size) {
  // Left untouched, the memory costs nothing when a damaged header overstates the size.
  SmallString<0> bytes;
  bytes.resize_for_overwrite(size);
  auto *output = reinterpret_cast<uint8_t *>(bytes.data());
  if (Error error =
          method == Compression::Zlib
              ? compression::zlib::decompress(arrayRefFromStringRef(packed), output, size)
              : compression::zstd::decompress(arrayRefFromStringRef(packed), output, size))
    return damaged("cannot decompress: " + toString(std::move(error)));
  bytes.truncate(size);
  return bytes;
}

} // namespace

Expected<SmallString<0>> decompress(Compression method, StringRef packed, uint64_t size) {
  if (size > max_decompressed_size)
    return damaged("an image of " + Twine(size) + " bytes is past the limit of " +
                   Twine(max_decompressed_size >> 30U) + " GiB for decompression");
  auto bytes = method == Compression::Lz4 ? decompress_lz4(packed, size)
                                          : decompress_with_llvm(method, packed, size);
  if (bytes && bytes->size() != size)
    return damaged("an image decompresses to " + Twine(bytes->size()) + " bytes, not the stated " +
                   Twine(size));
  return bytes;
}

std::optional<uint64_t> frame_size(StringRef bytes) {
  size_t size = ZSTD_findFrameCompressedSize(bytes.data(), bytes.size());
  return ZSTD_isError(size) ? std::nullopt : std::optional(size);
}

Expected<SmallString<0>> decompress_frame(StringRef frame) {
  uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size == ZSTD_CONTENTSIZE_UNKNOWN || size == ZSTD_CONTENTSIZE_ERROR)
    return damaged("a zstd frame does not state its size");
  return decompress(Compression::Zstd, frame, size);
}

} // namespace offloadkit

// Decompression of device images, with one limit on their size.
#pragma once

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Error.h>

#include <optional>

namespace offloadkit {

constexpr uint64_t max_decompressed_size = uint64_t{1} << 30U;

enum class Compression { Lz4, Zlib, Zstd };

/// Fails unless `packed` gives exactly `size` bytes. A size past the limit is refused at once.
llvm::Expected<llvm::SmallString<0>> decompress(Compression method, llvm::StringRef packed,
                                                uint64_t size);

/// The length of the zstd frame at the front of `bytes`, if there is a whole one.
std::optional<uint64_t> frame_size(llvm::StringRef bytes);

/// Decompresses a zstd frame that states its own size.
llvm::Expected<llvm::SmallString<0>> decompress_frame(llvm::StringRef frame);

} // namespace offloadkit

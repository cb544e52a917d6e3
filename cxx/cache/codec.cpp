#include "cache/codec.h"

#include "llvm/Support/xxhash.h"

namespace offloadkit {
namespace {

/// Raise this whenever what is kept changes its form or its meaning. Older files then read as
/// absent.
constexpr uint64_t format = 1;

std::string checksum(llvm::StringRef bytes, llvm::StringRef name) {
  Encoder encoder;
  encoder(llvm::xxh3_64bits(bytes) + llvm::xxh3_64bits(name) + format);
  return encoder.bytes;
}

} // namespace

std::string seal(std::string bytes, llvm::StringRef name) {
  bytes += checksum(bytes, name);
  return bytes;
}

std::optional<llvm::StringRef> unseal(llvm::StringRef bytes, llvm::StringRef name) {
  const llvm::StringRef body = bytes.drop_back(std::min(bytes.size(), sizeof(uint64_t)));
  return bytes.drop_front(body.size()) == checksum(body, name) ? std::optional(body) : std::nullopt;
}

} // namespace offloadkit

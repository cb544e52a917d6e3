#include "cache/codec.h"

#include "llvm/Support/xxhash.h"

namespace offloadkit {
namespace {

/// Raise this whenever what is kept changes its form or its meaning. Older files then read as
/// absent.
constexpr uint64_t format = 1;

std::string checksum(llvm::StringRef bytes) {
  Encoder encoder;
  encoder(llvm::xxh3_64bits(bytes) + format);
  return encoder.bytes;
}

} // namespace

std::string seal(std::string bytes) {
  bytes += checksum(bytes);
  return bytes;
}

std::optional<llvm::StringRef> unseal(llvm::StringRef bytes) {
  const llvm::StringRef body = bytes.drop_back(std::min(bytes.size(), sizeof(uint64_t)));
  return bytes.drop_front(body.size()) == checksum(body) ? std::optional(body) : std::nullopt;
}

} // namespace offloadkit

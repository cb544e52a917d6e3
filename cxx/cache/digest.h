// BLAKE3, cut to 160 bits and written in hexadecimal.
#pragma once

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace offloadkit {

constexpr size_t digest_length = 40;

inline std::string finish(llvm::BLAKE3 &state) {
  return llvm::toHex(state.final<digest_length / 2>(), true);
}

inline std::string digest(llvm::StringRef bytes) {
  llvm::BLAKE3 state;
  state.update(bytes);
  return finish(state);
}

} // namespace offloadkit

// The binary form of everything that the engine keeps: numbers and strings, in the order written.
//
// A type takes part by having a `fields(codec, value)` that hands its members to the codec, so one
// list serves for writing and for reading.
#pragma once

#include "trace/protocol.h"

#include "llvm/ADT/StringRef.h"

#include <cstring>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace offloadkit {

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Stamp>;

class Encoder {
public:
  template <typename... T> void operator()(const T &...values) { (put(values), ...); }
  std::string bytes;

private:
  template <Scalar T> void put(const T &value) {
    bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
  }
  void put(llvm::StringRef text) {
    put(static_cast<uint32_t>(text.size()));
    bytes += text;
  }
  void put(const std::string &text) { put(llvm::StringRef(text)); }
  template <typename T> void put(const std::vector<T> &values) {
    put(static_cast<uint32_t>(values.size()));
    for (const T &value : values)
      put(value);
  }
  template <typename T> void put(const T &value) { fields(*this, const_cast<T &>(value)); }
};

class Decoder {
public:
  explicit Decoder(llvm::StringRef bytes) : rest(bytes) {}
  template <typename... T> void operator()(T &...values) { (get(values), ...); }
  bool finished() const { return !failed && rest.empty(); }

private:
  llvm::StringRef take(size_t size) {
    failed |= size > rest.size();
    const llvm::StringRef part = rest.take_front(failed ? 0 : size);
    rest = rest.drop_front(part.size());
    return part;
  }
  template <Scalar T> void get(T &value) {
    if (const llvm::StringRef part = take(sizeof value); !failed)
      std::memcpy(&value, part.data(), part.size());
  }
  void get(bool &value) { value = take(1) == "\1"; }
  void get(std::string &text) {
    uint32_t size = 0;
    get(size);
    text = take(size);
  }
  template <typename T> void get(std::vector<T> &values) {
    uint32_t size = 0;
    get(size);
    while (size-- > 0 && !failed)
      get(values.emplace_back());
  }
  template <typename T> void get(T &value) { fields(*this, value); }

  llvm::StringRef rest;
  bool failed = false;
};

/// Adds a checksum, so that a truncated or damaged file is never taken for a whole one, nor a file
/// that was kept under another `name` for this one.
std::string seal(std::string bytes, llvm::StringRef name);
std::optional<llvm::StringRef> unseal(llvm::StringRef bytes, llvm::StringRef name);

template <typename T> std::string encode(const T &value, llvm::StringRef name = "") {
  Encoder encoder;
  encoder(value);
  return seal(std::move(encoder.bytes), name);
}

template <typename T>
std::optional<T> decode(const std::optional<std::string> &sealed, llvm::StringRef name = "") {
  const std::optional<llvm::StringRef> bytes = sealed ? unseal(*sealed, name) : std::nullopt;
  if (!bytes)
    return std::nullopt;
  Decoder decoder(*bytes);
  T value{};
  decoder(value);
  return decoder.finished() ? std::optional(std::move(value)) : std::nullopt;
}

} // namespace offloadkit

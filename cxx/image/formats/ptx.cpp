// NVIDIA's virtual assembly. Registers and stack are not settled until it is assembled.
#include "image/formats/formats.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace offloadkit {
namespace {

/// Takes the next word or punctuation mark off `text`, passing over comments and strings. Empty at
/// the end.
StringRef take_token(StringRef &text) {
  for (text = text.ltrim(); !text.empty(); text = text.ltrim()) {
    if (text.consume_front("//")) {
      text = text.split('\n').second;
    } else if (text.consume_front("/*")) {
      text = text.split("*/").second;
    } else if (text.consume_front("\"")) {
      text = text.split('"').second;
    } else {
      size_t end = text.find_if_not([](char c) { return isAlnum(c) || c == '_' || c == '$'; }, 1);
      StringRef token = isAlnum(text[0]) || StringRef("_$%.").contains(text[0])
                            ? text.substr(0, end)
                            : text.take_front();
      text = text.drop_front(token.size());
      return token;
    }
  }
  return {};
}

} // namespace

bool is_ptx(StringRef text) { return take_token(text) == ".version"; }

Error read_ptx(StringRef text, Detail detail, Image &image) {
  image.label.target = "nvptx";
  StringRef entry;
  int64_t depth = 0;
  for (StringRef token = take_token(text); !token.empty(); token = take_token(text)) {
    if (token == ".target") {
      image.label.arch = take_token(text);
      if (detail == Detail::Archs)
        break;
    } else if (token == ".entry") {
      entry = take_token(text);
    } else if (token == ";") {
      entry = {}; // It was only a declaration.
    } else if (token == "{") {
      ++depth;
      if (!entry.empty())
        image.kernels.push_back({.name = std::exchange(entry, {}).str()});
    } else if (token == "}") {
      --depth;
    }
  }
  return depth == 0 && entry.empty() ? Error::success() : damaged("the PTX is cut short");
}

} // namespace offloadkit

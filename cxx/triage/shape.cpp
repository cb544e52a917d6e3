#include "triage/shape.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace offloadkit {
namespace {

using llvm::StringRef;

/// Stores the value of a field, unless the field cannot hold it.
bool take(StringRef field, StringRef value, Fields &fields) {
  if (field.empty())
    return true;
  if (field == "prefix")
    return !is_prose(value);
  if (field == "number")
    return !value.empty() && llvm::all_of(value, llvm::isDigit);
  if (field == "location")
    return is_location(fields.location = value);
  if (field == "last_location")
    return is_location(fields.location = value.substr(value.rfind(' ') + 1));
  if (field == "symbol")
    fields.symbol = value;
  else if (field == "pass")
    fields.pass = value;
  else if (field == "frame")
    fields.frame = value;
  else if (field == "message")
    return !(fields.message = value).empty();
  else
    fields.identity.push_back(value);
  if (field == "tool")
    return is_program(fields.tool = value);
  return field != "word" || !value.contains(' ');
}

} // namespace

Shape::Shape(StringRef text) {
  std::tie(start, text) = text.split('{');
  while (!text.empty()) {
    Part &part = parts.emplace_back();
    std::tie(part.field, text) = text.split('}');
    std::tie(part.literal, text) = text.split('{');
  }
}

std::optional<Fields> Shape::match(StringRef text) const {
  if (!text.consume_front(start))
    return std::nullopt;
  Fields fields;
  fields.identity.push_back(start);
  for (const auto &[field, literal] : parts) {
    // The standard library's search beats StringRef's on short texts, as it builds no table.
    std::size_t end = literal.empty() ? text.size() : std::string_view(text).find(literal);
    if (end == StringRef::npos || !take(field, text.take_front(end), fields))
      return std::nullopt;
    fields.identity.push_back(literal);
    text = text.drop_front(end + literal.size());
  }
  return fields;
}

StringRef Shape::anchor() const {
  // NVIDIA's tools pad before a colon, and the C++ library after "what():".
  llvm::SmallVector<StringRef> pieces;
  start.split(pieces, " :");
  for (const Part &part : parts)
    part.literal.split(pieces, " :");
  return *llvm::max_element(pieces, [](StringRef a, StringRef b) { return a.size() < b.size(); });
}

bool is_location(StringRef text) {
  bool bracketed = text.consume_back(")");
  StringRef file = text.rtrim(bracketed ? "0123456789," : "0123456789");
  return file.size() > 1 && file.size() < text.size() && !file.contains(": ") &&
         (file.ends_with(bracketed ? "(" : ":") || file.ends_with(", line "));
}

bool is_program(StringRef text) {
  if (text.starts_with("/") || text.substr(1).starts_with(":\\"))
    return !text.contains(": ") && !text.contains("/ ") && !is_location(text);
  return !text.empty() && (llvm::isLower(text[0]) || text[0] == '.') &&
         llvm::all_of(text,
                      [](char c) { return llvm::isAlnum(c) || StringRef("+-_./\\").contains(c); });
}

bool is_prose(StringRef text) {
  if (text.ends_with("`") || text.ends_with("\"") || text.ends_with("'"))
    return true;
  for (StringRef word : {" the ", "The ", " I ", " when ", " is ", " we ", " this ", " like "})
    if (text.take_back(200).contains(word))
      return true;
  if (StringRef quoted = text.rsplit('`').second; !quoted.empty() && !quoted.contains('\''))
    return true;
  auto [before, last] = text.rtrim().rsplit(' ');
  StringRef second_last = before.substr(before.rfind(' ') + 1);
  auto is_plain = [](StringRef word) { return !word.empty() && llvm::all_of(word, llvm::isAlpha); };
  return is_plain(last) && is_plain(second_last) && llvm::isLower(last[0]);
}

} // namespace offloadkit

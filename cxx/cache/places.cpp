#include "cache/places.h"

#include "plan/arguments.h"
#include "run/descriptor.h"

#include "llvm/Support/Path.h"

using llvm::StringRef;

namespace offloadkit {
namespace {

/// A place is written as its label between two zero bytes, and a zero byte as the empty label.
std::string mark(const std::string &label) { return '\0' + label + '\0'; }

constexpr StringRef path_options[] = {"", "-L", "-o=", "-input=", "-output=", "@"};

} // namespace

void Places::add_temporary(StringRef path) {
  const StringRef stem = path.drop_back(llvm::sys::path::extension(path).size());
  if (numbers.try_emplace(stem, stems.size()).second)
    stems.push_back(stem.str());
  longest = std::max(longest, stem.size());
}

std::string Places::abstract_text(StringRef text) const {
  std::string result;
  for (;;) {
    const size_t at = scratch.empty() ? StringRef::npos : text.find(scratch);
    result += replace_all(text.take_front(at), StringRef("\0", 1), mark(""));
    if (at == StringRef::npos)
      return result;
    text = text.drop_front(at);
    StringRef stem = text.take_front(std::max(longest, scratch.size()));
    while (stem.size() > scratch.size() && !numbers.contains(stem))
      stem = stem.drop_back();
    result += mark(stem == scratch ? "scratch" : std::to_string(numbers.lookup(stem)));
    text = text.drop_front(stem.size());
  }
}

std::string Places::abstract_path(StringRef path) const {
  if (is_within(path, root) && !is_within(path, scratch))
    return mark("root") + path.drop_front(root.size()).str();
  return abstract_text(path);
}

std::string Places::abstract_argument(StringRef argument) const {
  for (const StringRef option : path_options)
    // A word that merely equals the root may be any option's value, such as a target's name.
    if (StringRef path = argument;
        path.consume_front(option) && is_within(path, root) && (path != root || option == "-L"))
      return option.str() + abstract_path(path);
  return abstract_text(argument);
}

std::string Places::concrete(StringRef text) const {
  std::string result;
  for (size_t at = 0; (at = text.find('\0')) != StringRef::npos;) {
    result += text.take_front(at);
    const auto [label, rest] = text.drop_front(at + 1).split('\0');
    size_t number = 0;
    if (label.empty())
      result += '\0';
    else if (!label.getAsInteger(10, number) && number < stems.size())
      result += stems[number];
    else
      result += label == "root" ? root : scratch;
    text = rest;
  }
  return result.append(text);
}

bool Places::is_table(StringRef content) const {
  return !scratch.empty() && (content.starts_with("[Code") || content.starts_with(scratch)) &&
         !content.contains('\0');
}

} // namespace offloadkit

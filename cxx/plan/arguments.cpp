#include "plan/arguments.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace offloadkit {
namespace {

/// A file's name can hold a comma too, so a comma ends a path only before another path or a key.
bool starts_next_item(StringRef rest) {
  const auto in_key = [](char letter) { return llvm::isAlnum(letter) || letter == '-'; };
  return rest.starts_with("/") || rest.drop_while(in_key).starts_with("=");
}

} // namespace

bool matches(StringRef argument, llvm::ArrayRef<StringRef> patterns) {
  for (StringRef pattern : patterns) {
    const bool excepts = pattern.consume_front("!");
    if (pattern.consume_back("*") ? argument.starts_with(pattern) : argument == pattern)
      return !excepts;
  }
  return false;
}

bool has_any(const Arguments &argv, llvm::ArrayRef<StringRef> patterns) {
  return llvm::any_of(argv, [&](StringRef argument) { return matches(argument, patterns); });
}

StringRef value_of(const Arguments &argv, StringRef option) {
  for (size_t i = argv.size(); i-- > 1;) {
    StringRef argument = argv[i];
    if (option.ends_with("=") ? argument.consume_front(option) : argv[i - 1] == option)
      return argument;
  }
  return "";
}

void remove_option(Arguments &argv, StringRef option) {
  const bool joined = option.ends_with("=");
  for (auto at = argv.begin(); at != argv.end();) {
    if (joined ? StringRef(*at).starts_with(option) : *at == option)
      at = argv.erase(at, at + (joined || at + 1 == argv.end() ? 1 : 2));
    else
      ++at;
  }
}

std::vector<StringRef> temporaries_in(StringRef text, StringRef scratch) {
  std::vector<StringRef> paths;
  for (size_t start = 0; !scratch.empty() && (start = text.find(scratch)) != StringRef::npos;) {
    text = text.drop_front(start);
    size_t end = scratch.size();
    while (end < text.size() && text[end] != '|' && text[end] != '\n' &&
           !(text[end] == ',' && starts_next_item(text.drop_front(end + 1))))
      ++end;
    if (end > scratch.size() && text[scratch.size()] == '/')
      paths.push_back(text.take_front(end));
    text = text.drop_front(end);
  }
  return paths;
}

std::string replace_all(StringRef text, StringRef from, StringRef to) {
  std::string result;
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != StringRef::npos;) {
    result.append(text.take_front(at)).append(to);
    text = text.drop_front(at + from.size());
  }
  return result.append(text);
}

} // namespace offloadkit

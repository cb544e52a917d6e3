#include "plan/leading_includes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

using llvm::StringRef;

namespace offloadkit {
namespace {

constexpr StringRef sycl_headers[] = {"sycl/sycl.hpp", "CL/sycl.hpp"};
constexpr StringRef standard_headers =
    " algorithm any array assert.h atomic bit bitset cassert cctype cerrno cfloat charconv chrono"
    " cinttypes climits cmath complex concepts condition_variable cstdarg cstddef cstdint cstdio"
    " cstdlib cstring ctime deque exception filesystem float.h fstream functional future"
    " initializer_list iomanip iosfwd iostream istream iterator limits limits.h list map math.h "
    "memory"
    " mutex new numbers numeric optional ostream queue random ranges regex set span sstream stack"
    " stddef.h stdexcept stdint.h stdio.h stdlib.h string string.h string_view system_error thread"
    " time.h tuple type_traits typeinfo unordered_map unordered_set utility valarray variant "
    "vector ";
constexpr int deepest_include = 16;

/// The next line that is no comment, or empty at the end.
StringRef next_line(StringRef &text) {
  for (;;) {
    text = text.ltrim();
    if (text.consume_front("/*")) {
      text = text.split("*/").second;
      continue;
    }
    const auto [line, rest] = text.split('\n');
    text = rest;
    // A continued line is returned as it is, and so is never taken for a known one.
    if (line.rtrim().ends_with("\\"))
      return "\\";
    if (!line.starts_with("//"))
      return line.split("//").first.rtrim();
  }
}

/// The rest of `line` if it is the directive `name`.
std::optional<StringRef> directive(StringRef line, StringRef name) {
  if (!line.consume_front("#") || !(line = line.ltrim()).consume_front(name))
    return std::nullopt;
  return line.ltrim();
}

class Scanner {
public:
  enum class Finding { Sycl, Nothing, Other };

  Scanner(const Arguments &argv, const ReadFile &read) : read(read) {
    for (size_t i = 1; i < argv.size(); ++i) {
      if (argv[i - 1] == "-iquote")
        quote_folders.push_back(argv[i]);
      else if (argv[i - 1] == "-I")
        folders.push_back(argv[i]);
      else if (argv[i].starts_with("-I") && argv[i].size() > 2)
        folders.push_back(argv[i].substr(2));
    }
  }

  Finding scan(StringRef path, StringRef text, int depth) {
    if (!visited.insert(path).second)
      return Finding::Nothing;
    text.consume_front("\xEF\xBB\xBF");
    bool guarded = false;
    for (StringRef line; !(line = next_line(text)).empty();) {
      if (const auto header = directive(line, "include")) {
        if (const Finding finding = follow(*header, path, depth); finding != Finding::Nothing)
          return finding;
      } else if (const auto guard = directive(line, "ifndef"); guard && depth > 0 && !guarded) {
        guarded = true;
        if (directive(next_line(text), "define") != guard || !is_guard(*guard))
          return Finding::Other;
      } else if (directive(line, "pragma") != "once" && !(guarded && directive(line, "endif"))) {
        return Finding::Other;
      }
    }
    return Finding::Nothing;
  }

private:
  /// A switch such as NDEBUG is often set in the same way as a guard.
  static bool is_guard(StringRef name) {
    name = name.rtrim('_');
    return name.ends_with_insensitive("_h") || name.ends_with_insensitive("_hh") ||
           name.ends_with_insensitive("hpp") || name.ends_with_insensitive("_hxx") ||
           name.ends_with_insensitive("_included");
  }

  Finding follow(StringRef header, StringRef includer, int depth) {
    const bool quoted = header.size() > 2 && header.starts_with("\"") && header.ends_with("\"");
    if (!(quoted || (header.starts_with("<") && header.ends_with(">"))) || depth == deepest_include)
      return Finding::Other;
    const StringRef name = header.drop_front().drop_back();
    std::vector<std::string> search;
    if (quoted) {
      search = quote_folders;
      search.insert(search.begin(), llvm::sys::path::parent_path(includer).str());
    }
    search.insert(search.end(), folders.begin(), folders.end());
    for (const std::string &folder : search) {
      const std::string path = folder.empty() ? name.str() : (folder + "/" + name).str();
      if (const std::optional<std::string> text = read(path))
        return scan(path, *text, depth + 1);
    }
    if (matches(name, sycl_headers))
      return Finding::Sycl;
    const bool standard = standard_headers.contains(" " + name.str() + " ");
    return standard ? Finding::Nothing : Finding::Other;
  }

  const ReadFile &read;
  std::vector<std::string> quote_folders, folders;
  llvm::StringSet<> visited;
};

} // namespace

bool starts_with_sycl(const Arguments &argv, const ReadFile &read) {
  const std::optional<std::string> text = read(argv.back());
  return text && Scanner(argv, read).scan(argv.back(), *text, 0) == Scanner::Finding::Sycl;
}

} // namespace offloadkit

#include "cache/ties.h"

#include "cache/digest.h"
#include "cache/observation.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <climits>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

using llvm::StringRef;

namespace offloadkit {
namespace {

/// With these a path may reach the output as a digest, compressed or in pieces.
constexpr StringRef disguising[] = {"--compress-debug-sections*",
                                    "-fprofile*",
                                    "-fcoverage-m*",
                                    "-coverage-*",
                                    "-fsanitize*",
                                    "-funique-*",
                                    "-fembed-bitcode*",
                                    "-emit-pch",
                                    "-emit-module*",
                                    "-fpass-plugin=*",
                                    "-load"};
/// What stands before a path that a tool only looks into, or else copies as plain text.
constexpr StringRef path_options[] = {"",
                                      "-I",
                                      "-L",
                                      "-o=",
                                      "-input=",
                                      "-output=",
                                      "-rpath=",
                                      "--sysroot=",
                                      "--cuda-path=",
                                      "--device-lib-dir=",
                                      "--rocm-path=",
                                      "--rocm-device-lib-path=",
                                      "-fdebug-compilation-dir=",
                                      "-fcoverage-compilation-dir=",
                                      "-fdebug-prefix-map=",
                                      "-fmacro-prefix-map=",
                                      "-fcoverage-prefix-map="};
constexpr StringRef own_names[] = {"__FILE__", "__BASE_FILE__", "__builtin_FILE",
                                   "source_location"};

bool is_mapped(const Base &base, const Arguments &words, StringRef option) {
  return llvm::any_of(words, [&](StringRef word) {
    return word.consume_front(option) && is_within(base.path, word.split('=').first.rtrim('/'));
  });
}

/// Each letter in `width` bits, or for 12 in two groups of five, as bitcode has numbers of any
/// size.
std::vector<bool> as_bits(StringRef text, unsigned width) {
  std::vector<bool> bits;
  for (uint64_t letter : text.bytes()) {
    if (width == 12)
      letter = (letter & 31) | 32 | (letter >> 5 << 6);
    for (unsigned bit = 0; bit < width; ++bit)
      bits.push_back(letter >> bit & 1);
  }
  return bits;
}

bool has_bits(StringRef bytes, const std::vector<bool> &bits, size_t shift) {
  const size_t head = (8 - shift) % 8;
  if (bits.size() < head + 8)
    return true;
  std::string whole((bits.size() - head) / 8, '\0');
  for (size_t i = 0; i < 8 * whole.size(); ++i)
    whole[i / 8] = static_cast<char>(whole[i / 8] | bits[head + i] << i % 8);
  for (size_t at = 0; (at = bytes.find(whole, at)) != StringRef::npos; ++at) {
    const size_t first = 8 * at - head;
    if (8 * at >= head && first + bits.size() <= 8 * bytes.size() &&
        llvm::all_of(llvm::seq(bits.size()), [&](size_t i) {
          return (bytes[(first + i) / 8] >> (first + i) % 8 & 1) == bits[i];
        }))
      return true;
  }
  return false;
}

/// In pieces, since a compiler is hundreds of megabytes.
std::optional<std::string> search_file(const std::string &path,
                                       const std::vector<std::string> &texts) {
  constexpr size_t piece = 64 << 10;
  const Descriptor file = Descriptor::open(path, O_RDONLY | O_NONBLOCK);
  std::string found(texts.size(), '0'), buffer(piece + PATH_MAX, '\0');
  for (off_t at = 0;; at += piece) {
    const ssize_t got = pread(file.get(), buffer.data(), buffer.size(), at);
    if (got <= 0)
      return got == 0 ? std::optional(found) : std::nullopt;
    for (size_t i = 0; i < texts.size(); ++i)
      if (memmem(buffer.data(), got, texts[i].data(), texts[i].size()))
        found[i] = '1';
  }
}

} // namespace

Labels tied_by_arguments(const Arguments &words, const Role &role, const Bases &bases,
                         const Site &site) {
  // A driver may add any option of its own accord.
  const bool driver = role.starts_stages && role.front_end;
  const bool disguised = driver || has_any(words, disguising);
  const bool debug = role.front_end && has_any(words, {"-debug-info-kind=*"});
  Labels tied;
  if (driver)
    bases.abstract_path(site.cwd, tied);
  for (const std::string &word : words) {
    Labels used;
    const std::string abstract = bases.abstract_text(word, used);
    const bool plain = matches(StringRef(abstract).split(Bases::mark).first, path_options);
    for (const std::string &label : used)
      if (disguised || !plain ||
          (debug && !is_mapped(*bases.labelled(label), words, "-fdebug-prefix-map=")))
        tied.insert(label);
  }
  return tied;
}

bool shows(StringRef bytes, StringRef path) {
  // Text formats escape other letters, each in its own way.
  path = path.take_while([](char c) { return llvm::isAlnum(c) || StringRef("/._-+").contains(c); });
  for (const unsigned width : {8, 7, 12, 16, 32}) {
    const std::vector<bool> bits = as_bits(path, width);
    for (size_t shift = 0; shift < (width < 16 ? 8 : 1); ++shift)
      if (has_bits(bytes, bits, shift))
        return true;
  }
  return false;
}

std::string InputScanner::search(const std::string &file, const Fact &fact,
                                 const std::vector<std::string> &texts) {
  const std::string name = digest(fact.value + encode(texts)) + ".mentions";
  return answers.get(name, [=, this] {
    const bool large = fact.stamp.size >= Witness::large_file;
    if (const auto known = large ? store.load<std::string>(name) : std::nullopt)
      return *known;
    const std::optional<std::string> found = search_file(file, texts);
    if (!found || (fact.stamp == Stamp{} ? digest(read_file(file).value_or("")) != fact.value
                                         : Witness::stamp(file) != fact.stamp))
      return std::string(texts.size(), '1');
    if (large)
      store.save(name, *found);
    return *found;
  });
}

Labels InputScanner::tied_by_inputs(const std::vector<Fact> &facts, const Labels &used,
                                    const Arguments &words, const Bases &bases, const Site &site) {
  Labels tied, read_by_full_name;
  // A macro may be defined in the arguments.
  bool asks_for_names = llvm::any_of(words, [](StringRef word) {
    return llvm::any_of(own_names, [&](StringRef name) { return word.contains(name); });
  });
  for (const Fact &fact : facts) {
    if (fact.kind != Fact::Kind::Content || is_within(fact.name, site.scratch))
      continue;
    const std::string file = path_from(site.cwd, fact.name);
    const Base *own = bases.around(file);
    const bool program = is_elf(file), users = own && !own->installed && !program;
    std::vector<std::string> labels, texts;
    for (const Base &base : bases.all())
      // What a program holds of others' folders is chance: its makers' sources were in /src too.
      if (used.contains(base.label) && (!program || &base == own)) {
        for (const std::string &text : std::set{base.path, base.real}) {
          labels.push_back(base.label);
          texts.push_back(text);
        }
      }
    if (users)
      texts.insert(texts.end(), std::begin(own_names), std::end(own_names));
    const std::string found = texts.empty() ? "" : search(file, fact, texts);
    for (const auto &[label, has] : llvm::zip(labels, found))
      if (has == '1')
        tied.insert(label);
    asks_for_names |= StringRef(found).substr(labels.size()).contains('1');
    if (users && file == fact.name)
      read_by_full_name.insert(own->label);
  }
  // Code can compute with such a name, and leave only its length or its digest in the output.
  if (asks_for_names)
    for (const std::string &label : read_by_full_name)
      if (!is_mapped(*bases.labelled(label), words, "-fmacro-prefix-map="))
        tied.insert(label);
  return tied;
}

} // namespace offloadkit

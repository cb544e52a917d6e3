#include "engine/arch_list.h"

#include "cache/digest.h"

#include "llvm/ADT/STLExtras.h"

#include <unistd.h>

using llvm::StringRef;

namespace offloadkit {
namespace {

constexpr StringRef macro = "__CUDA_ARCH_LIST__";
constexpr const char *fact_name = "archs";

/// These write out all macros or the command line, or bring in macros from a file that is no text.
constexpr StringRef obstacles[] = {"-E",        "-emit-pch",        "-include-pch",
                                   "-fmodule*", "-plugin*",         "-debug-info-macro",
                                   "-load",     "-fembed-bitcode*", "-add-plugin"};

bool may_name_macro(const Fact &fact, const Site &site) {
  if (fact.kind != Fact::Kind::Content)
    return false;
  const std::string path = path_from(site.cwd, fact.name);
  // The compiler and its libraries are among the files, and are large.
  char start[4] = {};
  if (pread(Descriptor::open(path, 0).get(), start, 4, 0) == 4 && StringRef(start, 4) == "\177ELF")
    return false;
  const std::optional<std::string> text = read_file(path);
  return !text || StringRef(*text).contains(macro) || digest(*text) != fact.value;
}

} // namespace

std::string separable_arch_list(const Task &task) {
  Arguments naming;
  llvm::copy_if(task.argv, std::back_inserter(naming),
                [](StringRef word) { return word.contains(macro); });
  const bool separable = task.role.kind == "device-compile" && naming.size() == 1 &&
                         naming[0].starts_with(("-D" + macro + "=").str()) &&
                         !has_any(task.argv, obstacles);
  return separable ? naming[0] : "";
}

void note_arch_list(Outcome &outcome, const Site &site) {
  const auto may_name = [&](const Fact &fact) { return may_name_macro(fact, site); };
  // A failure is kept with its command.
  if (!site.archs.empty() && (!outcome.record.ok() || llvm::any_of(outcome.seen.facts, may_name)))
    outcome.seen.add({Fact::Kind::Spelling, fact_name, site.archs});
}

void forget_arch_list(Observation &seen) {
  std::erase_if(seen.facts, [](const Fact &fact) {
    return fact.kind == Fact::Kind::Spelling && fact.name == fact_name;
  });
}

} // namespace offloadkit

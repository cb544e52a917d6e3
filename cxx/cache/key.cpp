#include "cache/key.h"

#include "cache/codec.h"
#include "cache/digest.h"

#include "llvm/ADT/STLExtras.h"

#include <sys/auxv.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

using llvm::StringRef;

namespace offloadkit {
namespace {

/// libc and the loader read the first group without calling getenv. Intel's tools can walk the
/// whole environment for the second.
constexpr StringRef steering[] = {"LD_*", "LANG", "LANGUAGE", "LC_*", "TZ", "IGC_*", "INTEL_*"};

std::string identify_processor() {
  Encoder encoder;
  encoder(getauxval(AT_HWCAP2));
#if defined(__x86_64__)
  for (const auto &[leaf, part] : {std::pair{1U, 0U}, {7U, 0U}, {7U, 1U}, {0x80000001U, 0U}}) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    __get_cpuid_count(leaf, part, &a, &b, &c, &d);
    // The first leaf's second word numbers the core.
    encoder(a, leaf == 1 ? 0 : b, c, d);
  }
#else
  encoder(getauxval(AT_HWCAP));
#endif
  return encoder.bytes;
}

/// The arguments that can reach the output.
Arguments significant(Arguments argv, const Role &role) {
  if (role.tool != "clang" || argv.size() < 2 || argv[1] != "-cc1")
    return argv;
  remove_option(argv, "-fsycl-unique-prefix=");
  if (!role.front_end)
    for (const char *option :
         {"-main-file-name", "-dwarf-debug-flags", "-fsycl-int-header=", "-fsycl-int-footer="})
      remove_option(argv, option);
  // A back end takes the folder for debug info from its input.
  const bool counts =
      role.front_end && has_any(argv, {"-fprofile*", "-fcoverage-m*", "-coverage-*", "!-Rno-*",
                                       "-R*", "-opt-record-*", "-fsanitize*", "-stack-usage-file"});
  if (!counts)
    remove_option(argv, "-fcoverage-compilation-dir=");
  if (!counts && !(role.front_end && has_any(argv, {"-debug-info-kind=*"})))
    remove_option(argv, "-fdebug-compilation-dir=");
  // This only names the outputs that other options ask for, and those options spell them out.
  if (!has_any(argv, {"-gsplit-dwarf*", "-save-temps*"}))
    remove_option(argv, "-dumpdir");
  return argv;
}

class Builder {
public:
  Builder(StringRef flavour, const Site &site)
      : site(site), key{.places = {site.scratch, site.root}} {
    arguments(hidden_inputs(site.environment));
    add_circumstance(flavour);
  }

  void add_circumstance(StringRef text) {
    arguments(text);
    contents(text);
  }

  void add_argument(StringRef argument, bool may_hold_root) {
    for (const StringRef path : temporaries_in(argument, site.scratch))
      add_temporary(path);
    arguments(key.words.emplace_back(may_hold_root ? key.places.abstract_argument(argument)
                                                   : key.places.abstract_text(argument)));
    key.named.insert(argument);
    key.named.insert(argument.split('=').second);
  }

  /// These are facts too. In the key, they keep the versions of one source from crowding each
  /// other.
  void add_inputs(const Arguments &argv, Witness &witness) {
    for (const std::string &path : named_inputs(argv))
      if (!is_within(path, site.scratch))
        contents(witness.observe(Fact::Kind::Content, path, site).value);
  }

  Key finish() {
    key.arguments = digest(arguments.bytes);
    key.digest = digest(key.arguments + contents.bytes);
    key.rest = std::move(contents.bytes);
    return std::move(key);
  }

  const Site &site;
  Key key;
  Encoder arguments, contents;

private:
  void add_temporary(StringRef path) {
    key.places.add_temporary(path);
    if (!key.named.insert(path).second)
      return;
    // Drivers make their outputs as empty files beforehand, or not at all.
    std::optional<std::string> found = read_file(path.str());
    const bool exists = found.has_value();
    const std::string content = std::move(found).value_or("");
    if (exists)
      key.temporaries.push_back(path.str());
    if (!key.places.is_table(content))
      return contents(digest(content));
    for (const StringRef member : temporaries_in(content, site.scratch))
      add_temporary(member);
    contents(key.places.abstract_text(content));
  }
};

} // namespace

const std::string &processor() {
  // In a virtual machine, asking is as slow as hundreds of system calls.
  static const std::string identity = identify_processor();
  return identity;
}

bool is_hidden_input(StringRef variable) { return matches(variable, steering); }

std::string hidden_inputs(const Environment &environment) {
  Encoder encoder;
  for (const auto &[name, value] : environment.variables())
    if (is_hidden_input(name))
      encoder(name, value);
  return encoder.bytes;
}

Key stage_key(const Arguments &argv, const Role &role, StringRef flavour, Witness &witness,
              const Site &site) {
  Builder builder(flavour, site);
  Arguments kept = significant(argv, role);
  if (!site.archs.empty())
    std::erase(kept, site.archs);
  for (size_t i = 0; i < kept.size(); ++i)
    builder.add_argument(kept[i], !role.front_end ||
                                      (i && matches(kept[i - 1], {"-o", "-dependency-file"})));
  builder.key.spellings.add_spellings(builder.arguments.bytes, site);
  builder.add_inputs(kept, witness);
  if ((role.starts_stages && role.kind != "device-codegen") || role.tool == "opencl-aot")
    builder.add_circumstance(processor());
  return builder.finish();
}

Key command_key(const Arguments &argv, StringRef flavour, Witness &witness, const Site &site) {
  Builder builder("command " + flavour.str(), site);
  for (const std::string &argument : argv)
    builder.add_argument(argument, true);
  builder.add_inputs(argv, witness);
  builder.add_circumstance(processor());
  return builder.finish();
}

Key question_key(const Arguments &argv, const Site &site) {
  Builder builder("question", site);
  builder.key.places = {site.scratch, ""};
  builder.arguments(argv, site.cwd, processor());
  return builder.finish();
}

} // namespace offloadkit

#include "cache/portable.h"

#include "cache/digest.h"
#include "cache/results.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

using llvm::StringRef;

namespace offloadkit {
namespace {

using Kind = Fact::Kind;

/// These choose the language of messages, so they count only where a tool that is
/// translated has printed some.
constexpr StringRef locale_variables[] = {"LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_MESSAGES"};
constexpr StringRef translated_tools[] = {"ld", "ld.gold", "as", "ar"};
constexpr StringRef secret_words[] = {"SECRET",     "TOKEN", "PASS", "KEY",
                                      "CREDENTIAL", "AUTH",  "PROXY"};
/// Outputs that no later stage reads, so plans do not know them.
constexpr StringRef side_output_options[] = {"-split-dwarf-output",
                                             "-opt-record-file",
                                             "-stack-usage-file",
                                             "-coverage-notes-file=",
                                             "-Map=",
                                             "-Map",
                                             "-MF",
                                             "--dependency-file="};

/// Even its digest would let others try out guesses.
bool is_secret(const Fact &fact) {
  return fact.kind == Kind::Variable && !fact.value.empty() &&
         llvm::any_of(secret_words, [&](StringRef word) {
           return StringRef(fact.name).contains_insensitive(word);
         });
}

/// Every script counts as reading PATH, but a search through it leaves a fact in its first folder.
bool searched_path(const std::vector<Fact> &facts, StringRef program, const Site &site) {
  const StringRef first = site.environment.get("PATH").value_or("").split(':').first.rtrim('/');
  return !first.starts_with("/") || !program.contains('/') ||
         llvm::any_of(facts, [&](const Fact &fact) {
           return fact.is_about_path() && fact.name != program &&
                  (llvm::sys::path::parent_path(fact.name) == first ||
                   (fact.value.empty() && is_within(first, fact.name)));
         });
}

/// That the working folder is there, or a folder on the way to a base.
bool is_implied(const Fact &fact, const Bases &bases, const Site &site) {
  if (fact.kind != Kind::Type || fact.value != "folder")
    return false;
  return fact.name == site.cwd || llvm::any_of(bases.all(), [&](const Base &base) {
           return fact.name != base.real && is_within(base.real, fact.name);
         });
}

/// A dependency file escapes these.
bool needs_escapes(const Base &base) {
  return (base.path + base.real).find_first_of(" #$:\\\t\n") != std::string::npos;
}

} // namespace

Passage::Passage(Key key, Arguments argv, Role role, Site site)
    : key(std::move(key)), argv(std::move(argv)), role(std::move(role)), site(std::move(site)),
      bases(this->key.words, this->site) {
  Encoder encoder;
  Labels used;
  for (const std::string &word : this->key.words)
    encoder(bases.abstract_text(word, used));
  for (const auto &[name, value] : this->site.environment.variables())
    if (is_hidden_input(name) && !matches(name, {"LANG*", "LC_*"}))
      encoder(name, bases.abstract_text(value, used));
  // In the key, these keep the debug builds of many checkouts from crowding each other.
  for (const std::string &label : tied_by_arguments(this->key.words, this->role, bases, this->site))
    encoder(bases.labelled(label)->path, bases.labelled(label)->real);
  encoder(this->key.rest);
  // Sealing adds the format, so that two releases do not overwrite each other's entries.
  shared_digest = offloadkit::digest(seal(std::move(encoder.bytes), "shared 1"));
}

bool Passage::may_write(const std::vector<StoredFile> &outputs) const {
  std::vector<std::string> allowed = declared_outputs(argv);
  if (role.kind == "archive" && argv.size() > 2 && matches(argv[1], {"r*", "q*", "cr*"}) &&
      argv[2].ends_with(".a"))
    allowed.push_back(argv[2]);
  // Without it, an old output would pass for the new one.
  bool has_main = allowed.empty() || is_within(allowed.front(), site.scratch);
  for (const StringRef option : side_output_options)
    if (const StringRef path = value_of(argv, option); !path.empty())
      allowed.push_back(path.str());
  for (const StoredFile &file : outputs) {
    const std::string path = key.places.concrete(file.path);
    const bool temporary = is_within(path, site.scratch) && !StringRef(path).contains("/../") &&
                           !StringRef(path).contains('\0');
    if (!temporary && !llvm::is_contained(allowed, path))
      return false;
    has_main = has_main || path == allowed.front();
  }
  return has_main;
}

bool Passage::is_dependency_file(const StoredFile &file) const {
  return key.places.concrete(file.path) == value_of(argv, "-dependency-file");
}

std::string Passage::variable(StringRef name, Labels &used) const {
  const std::optional<StringRef> value = site.environment.get(name);
  return value ? offloadkit::digest(bases.abstract_text(*value, used)) : "";
}

std::vector<Fact> Passage::portable_facts(const std::vector<Fact> &facts, Labels &used) const {
  const bool path_counts = role.starts_stages || searched_path(facts, argv[0], site);
  std::vector<Fact> result;
  for (const Fact &fact : facts) {
    if (is_implied(fact, bases, site) ||
        (fact.kind == Kind::Variable && fact.name == "PATH" && !path_counts))
      continue;
    Fact &portable = result.emplace_back(Fact{fact.kind, fact.name, fact.value});
    if (fact.is_about_path())
      portable.name = bases.abstract_path(fact.name, used);
    if (fact.kind == Kind::Variable)
      portable.value = variable(fact.name, used);
    else if (fact.kind == Kind::Target || fact.kind == Kind::Spelling)
      portable.value = bases.abstract_path(fact.value, used, fact.kind == Kind::Target);
  }
  return result;
}

std::optional<PortableEntry> Passage::send(const Entry &entry, Parcel &parcel,
                                           InputScanner &scanner) const {
  if (entry.ending.exit_code || !may_write(entry.outputs) || llvm::any_of(entry.facts, is_secret))
    return std::nullopt;
  Labels used, listed, tied;
  PortableEntry sent{.facts = portable_facts(entry.facts, used),
                     .out = bases.abstract_text(entry.ending.out, used),
                     .err = bases.abstract_text(entry.ending.err, used),
                     .milliseconds = static_cast<uint32_t>(entry.seconds * 1000),
                     .mebibytes = static_cast<uint32_t>(entry.peak_memory >> 20),
                     .stages = static_cast<uint16_t>(entry.stages)};
  if (!(sent.out + sent.err).empty() &&
      (role.starts_stages || matches(role.tool, translated_tools)))
    for (const StringRef name : locale_variables)
      sent.facts.push_back({Kind::Variable, name.str(), variable(name, used)});
  for (const auto &[file, bytes] : llvm::zip(entry.outputs, parcel)) {
    if (is_dependency_file(file))
      bytes = bases.abstract_text(bytes, listed);
    sent.outputs.push_back({bases.abstract_path(file.path, used), "", file.executable, file.table});
  }
  used.insert(listed.begin(), listed.end());

  std::vector<Fact> facts = entry.facts;
  for (Fact &fact : facts) {
    fact.name = key.places.concrete(fact.name);
    // Only a front end is given its files by the folder. Another tool may have this path from
    // within its input, as with .incbin.
    if (const Base *base = bases.around(fact.name);
        base && !base->installed && !role.front_end && fact.kind == Kind::Content &&
        !key.named.contains(fact.name) && !is_within(fact.name, site.scratch))
      tied.insert(base->label);
  }
  // What the stages inside it made of a path is out of sight.
  tied.merge(entry.stages > 1 ? Labels(used)
                              : scanner.tied_by_inputs(facts, used, key.words, bases, site));
  const auto is_shown = [&](StringRef path) {
    return shows(sent.out + sent.err, path) ||
           llvm::any_of(parcel, [&](StringRef bytes) { return shows(bytes, path); });
  };
  const std::string above = relative_base(facts, site);
  if (const Base *base = bases.around(site.cwd); base && above != site.cwd && is_shown(above))
    tied.insert(base->label);
  for (const Base &base : bases.all())
    if (tied.contains(base.label) || is_shown(base.path) ||
        (base.real != base.path && is_shown(base.real)) || (!listed.empty() && needs_escapes(base)))
      sent.ties.push_back({base.label, base.path, base.real});
    else if (listed.contains(base.label))
      sent.ties.push_back({base.label, base.path, base.real, true});
  return sent;
}

std::optional<Entry> Passage::receive(const PortableEntry &sent, bool exact,
                                      Witness &witness) const {
  const auto tie_holds = [&](const Tie &tie) {
    const Base *base = bases.labelled(tie.label);
    return base && ((tie.loose && !exact && !needs_escapes(*base)) ||
                    (base->path == tie.path && base->real == tie.real));
  };
  bool known = true;
  const auto concrete = [&](StringRef text) {
    std::optional<std::string> result = bases.concrete(text);
    known &= result.has_value();
    return std::move(result).value_or("");
  };
  Entry entry{.ending = {role.kind, role.tool, {}, 0, concrete(sent.out), concrete(sent.err)},
              .seconds = sent.milliseconds / 1000.0,
              .peak_memory = uint64_t(sent.mebibytes) << 20,
              .stages = sent.stages};
  for (const StoredFile &file : sent.outputs)
    entry.outputs.push_back({concrete(file.path), "", file.executable, file.table});
  if (!llvm::all_of(sent.ties, tie_holds) || !may_write(entry.outputs) || sent.facts.empty())
    return std::nullopt;

  for (const Fact &claimed : sent.facts) {
    const std::string name = concrete(claimed.name);
    Fact fact{claimed.kind, key.places.concrete(name), concrete(claimed.value)};
    if (Labels used; fact.kind == Kind::Variable) {
      if (variable(name, used) != claimed.value)
        return std::nullopt;
      fact = witness.observe(fact.kind, name, site);
    } else if (fact.kind > Kind::Spelling || !witness.holds(fact, site)) {
      return std::nullopt;
    }
    fact.name = name;
    entry.facts.push_back(std::move(fact));
  }
  return known ? std::optional(std::move(entry)) : std::nullopt;
}

std::optional<std::string> Passage::unpack(const StoredFile &file, std::string bytes) const {
  return is_dependency_file(file) ? bases.concrete(bytes) : std::move(bytes);
}

} // namespace offloadkit

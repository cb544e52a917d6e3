#include "cache/observation.h"

#include "plan/arguments.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <unistd.h>

using llvm::StringRef;

namespace offloadkit {
namespace {

using Kind = Fact::Kind;

/// These describe the process or the machine's size, which no output depends on.
constexpr StringRef ignored_paths[] = {"/proc/*",      "/sys/*",      "/dev/null", "/dev/zero",
                                       "/dev/urandom", "/dev/random", "/dev/tty"};
/// The engine sets the first four. The working folder is dealt with as a spelling.
constexpr StringRef ignored_variables[] = {
    "TMPDIR", "LD_PRELOAD", "LD_AUDIT", "GLIBC_TUNABLES", "PWD",
    "OLDPWD", "_",          "SHLVL",    "OFFLOADKIT_*"};

/// lld opens its old output only to put off the cost of deleting it. `uses` starts with the
/// opening.
bool is_only_removed(llvm::ArrayRef<Use> uses) {
  for (const Use &next : uses.drop_front().take_front(32))
    if (!matches(next.name, ignored_paths) && next.event.access != Access::Probe &&
        next.event.access != Access::Resolve)
      return next.event.access == Access::Remove && next.name == uses.front().name;
  return false;
}

/// An interpreter takes its whole environment at once, so a script counts as reading every
/// variable that is named in it, or in any text that it reads.
std::vector<std::string> variables_in_script(const std::string &path) {
  if (is_elf(path))
    return {};
  const std::string text = read_file(path).value_or("");
  const auto in_name = [](char letter) { return llvm::isAlnum(letter) || letter == '_'; };
  std::vector<std::string> names{"PATH"};
  for (StringRef rest = text; !(rest = rest.drop_until(in_name)).empty();) {
    const StringRef before(text.data(), rest.data() - text.data());
    const StringRef word = rest.take_while(in_name);
    if (before.ends_with("$") || before.ends_with("${") || llvm::none_of(word, llvm::isLower))
      names.push_back(word.str());
    rest = rest.drop_front(word.size());
  }
  return names;
}

} // namespace

bool is_elf(const std::string &path) {
  char magic[4] = {};
  return pread(Descriptor::open(path, O_RDONLY | O_NONBLOCK).get(), magic, 4, 0) == 4 &&
         StringRef(magic, 4) == "\177ELF";
}

void Observation::add(Fact fact) {
  if (fact.kind == Kind::Variable && matches(fact.name, ignored_variables))
    return;
  if (!fact.is_about_path() || !own_files.contains(fact.name))
    facts.push_back(std::move(fact));
}

void Observation::add_written(const std::string &path) {
  if (own_files.insert(path).second)
    written.push_back(path);
}

void Observation::merge(Observation later) {
  for (Fact &fact : later.facts)
    add(std::move(fact));
  for (const std::string &path : later.written)
    add_written(path);
  for (const auto &entry : later.stamps)
    stamps[entry.first()] = entry.second;
  if (!later.doubt.empty())
    later.complete ? do_not_keep(later.doubt) : distrust(later.doubt);
}

void Observation::stamp_outputs(const Site &site) {
  for (const std::string &name : written)
    stamps.try_emplace(path_from(site.cwd, name), Witness::stamp(path_from(site.cwd, name)));
}

std::optional<std::string> Observation::read_output(const std::string &path, const Site &site) {
  const std::string file = path_from(site.cwd, path);
  if (is_special(file)) {
    do_not_keep("it writes through the link or into the device " + path);
    return std::nullopt;
  }
  std::optional<std::string> bytes = read_file(file);
  const auto stamp = stamps.find(file);
  if (bytes && stamp != stamps.end() && stamp->second != Witness::stamp(file))
    distrust("another program wrote to " + path);
  return bytes;
}

void Observation::do_not_keep(const std::string &why) {
  if (doubt.empty())
    doubt = why;
}

void Observation::distrust(const std::string &why) {
  if (complete)
    doubt = why;
  complete = false;
}

void Observation::add_read(const Use &use, Witness &witness, const Site &site) {
  if (own_files.contains(use.name))
    return;
  if (!S_ISREG(use.event.mode))
    return distrust("it reads the device or pipe " + use.name);
  if (is_within(use.name, site.scratch))
    return add({Kind::Content, use.name});
  std::optional<Fact> fact = witness.observe_read(use.name, use.event.stamp, site);
  if (!fact)
    return distrust(use.name + " changed while it was in use");
  add(std::move(*fact));
  if (use.event.by_script || use.name.ends_with(".sh"))
    for (const std::string &name : variables_in_script(path_from(site.cwd, use.name)))
      add(witness.observe(Kind::Variable, name, site));
}

void Observation::add_uses(const std::vector<Use> &uses, bool front_end, Witness &witness,
                           const Site &site) {
  for (auto use = uses.begin(); use != uses.end(); ++use) {
    const auto &[event, name] = *use;
    const Access access = event.access;
    unaccounted_programs += (access == Access::Spawn) - (access == Access::Unspawn);
    unaccounted_programs -= access == Access::Start;
    if (access == Access::Spawn || access == Access::Unspawn || access == Access::Remove ||
        matches(name, ignored_paths))
      continue;
    if (access == Access::Read && is_only_removed({&*use, uses.data() + uses.size()}))
      continue;
    const StringRef stamp(reinterpret_cast<const char *>(&event.stamp), sizeof event.stamp);
    if (!uses_seen.insert((llvm::Twine(int(access)) + stamp + name).str()).second)
      continue;

    const bool temporary = is_within(name, site.scratch);
    if (access == Access::Clock) {
      if (front_end)
        distrust("it uses the date or time");
    } else if (access == Access::Connect) {
      distrust("it talks to a server");
    } else if (access == Access::Variable || access == Access::Library) {
      add(witness.observe(access == Access::Variable ? Kind::Variable : Kind::Library, name, site));
    } else if (access == Access::Create || access == Access::Write || access == Access::Update) {
      stamps.erase(path_from(site.cwd, name));
      if (access == Access::Create && !event.error)
        created.push_back(name);
      if (event.error && event.error != EEXIST)
        do_not_keep("it could not write " + name);
      else if (access == Access::Update && !temporary && !own_files.contains(name))
        do_not_keep("it changes " + name + " in place");
      else if (!event.error)
        add_written(name);
    } else if (event.error && event.error != ENOENT && event.error != ENOTDIR) {
      // A folder in PATH that may not be searched is common, and as good as absent.
      if (access == Access::Read || event.error != EACCES)
        distrust("it could not read " + name);
    } else if ((access == Access::Read || access == Access::Start) && event.mode &&
               !S_ISDIR(event.mode)) {
      add_read(*use, witness, site);
      if (access == Access::Start)
        add(witness.observe(Kind::Target, name, site));
    } else if (temporary) {
      continue;
    } else if (access == Access::List && !event.error) {
      add(witness.observe(Kind::Listing, name, site));
    } else if (access == Access::Resolve && !event.error && !front_end && name.starts_with('/') &&
               !is_within(name, site.root)) {
      add(witness.observe(Kind::Target, name, site));
    } else {
      add({Kind::Type, name, Witness::type_of(event.mode)});
    }
  }
}

void Observation::end_program() {
  if (unaccounted_programs > 0)
    distrust("a program in it cannot be traced; it may be linked statically");
}

void Observation::add_probed_contents(Witness &witness, const Site &site) {
  for (Fact &fact : facts)
    if (fact.kind == Kind::Type && fact.value == "file" && !own_files.contains(fact.name))
      fact = witness.observe(Kind::Content, fact.name, site);
}

void Observation::add_spellings(StringRef text, const Site &site) {
  for (const char *name : Site::spellings) {
    const std::string &value = site.spelling(name);
    if (!value.empty() && memmem(text.data(), text.size(), value.data(), value.size()))
      add({Kind::Spelling, name, value});
  }
}

void Observation::tie_to_folders(const Site &site) { add_spellings(site.cwd + site.root, site); }

void Observation::tidy(Witness &witness, const Site &site) {
  // One absent folder stands for every path in it.
  llvm::StringMap<bool> absent;
  const auto is_absent = [&](StringRef folder) {
    const auto [entry, is_new] = absent.try_emplace(folder);
    if (is_new)
      entry->second = witness.observe(Kind::Type, folder.str(), site).value.empty();
    return entry->second;
  };
  std::erase_if(facts, [&](Fact &fact) {
    if (fact.is_about_path() && own_files.contains(fact.name)) {
      if (fact.kind == Kind::Content && !is_within(fact.name, site.scratch))
        do_not_keep("it replaces its input " + fact.name);
      return true;
    }
    if (fact.kind == Kind::Type && fact.value.empty())
      for (StringRef folder;
           !(folder = llvm::sys::path::parent_path(fact.name)).empty() && is_absent(folder);)
        fact.name.resize(folder.size());
    return false;
  });

  llvm::stable_sort(facts, [](const Fact &a, const Fact &b) {
    return std::tie(a.name, a.kind) < std::tie(b.name, b.kind);
  });
  const auto repeats = [&](const Fact &first, const Fact &second) {
    if (first.name != second.name)
      return false;
    if (first.kind == second.kind && first.value != second.value)
      distrust(first.name + " changed while it was in use");
    return first.kind == second.kind ||
           (first.kind == Kind::Content && second.kind == Kind::Type && second.value == "file");
  };
  facts.erase(std::unique(facts.begin(), facts.end(), repeats), facts.end());
}

} // namespace offloadkit

#include "cache/results.h"

#include "cache/codec.h"
#include "cache/digest.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <unistd.h>

using llvm::StringRef;

namespace offloadkit {
namespace {

/// Enough to switch between a few branches whose headers differ.
constexpr int results_per_key = 8;

/// The names of a key's results, most recently used first. The free names come last, with time 0.
std::vector<std::pair<int64_t, std::string>> slots(const Store &store, const std::string &digest) {
  std::vector<std::pair<int64_t, std::string>> found;
  for (int slot = 0; slot < results_per_key; ++slot) {
    const std::string name = digest + ".result" + std::to_string(slot);
    found.emplace_back(store.last_use(name).value_or(0), name);
  }
  llvm::sort(found, std::greater());
  return found;
}

std::optional<Entry> load(const Store &store, const std::string &name, const Places &places) {
  std::optional<Entry> entry = store.load<Entry>(name);
  if (entry)
    for (Fact &fact : entry->facts)
      if (StringRef(fact.name).contains('\0'))
        fact.name = places.concrete(fact.name);
  return entry;
}

Ending abstract_ending(const Record &record, const Places &places) {
  return {record.kind,
          record.tool,
          {},
          record.exit_code,
          places.abstract_text(record.out),
          places.abstract_text(record.err)};
}

Record concrete_record(const Ending &ending, const Places &places) {
  Record record{ending.kind, ending.tool};
  for (const std::string &argument : ending.argv)
    record.argv.push_back(places.concrete(argument));
  record.exit_code = ending.exit_code;
  record.out = places.concrete(ending.out);
  record.err = places.concrete(ending.err);
  record.reused = true;
  return record;
}

bool store_file(Store &store, const std::string &path, const std::string &bytes,
                const Places &places, const Site &site, std::vector<StoredFile> &files) {
  const bool table = places.is_table(bytes);
  const auto blob = table ? store.put_blob(places.abstract_text(bytes)) : store.put_blob(bytes);
  files.push_back({places.abstract_path(path), blob.value_or(""),
                   access(path_from(site.cwd, path).c_str(), X_OK) == 0, table});
  return blob.has_value();
}

/// Gives the paths written. All files are verified before the first is written.
std::optional<std::vector<std::string>> restore(const Store &store,
                                                const std::vector<StoredFile> &files,
                                                const Places &places, const Site &site) {
  // Each launcher wants the preamble, and copying its 40 MB would cost a fifth of the compile.
  if (const std::string only = files.size() == 1 ? places.concrete(files[0].path) : "";
      only.ends_with("-sycl.pch") && is_within(only, site.scratch) &&
      store.lend_blob(files[0].blob, only))
    return std::vector{only};
  std::vector<std::string> contents, paths;
  for (const StoredFile &file : files) {
    std::optional<std::string> bytes = store.get_blob(file.blob);
    if (!bytes)
      return std::nullopt;
    contents.push_back(file.table ? places.concrete(*bytes) : std::move(*bytes));
  }
  for (const auto &[file, bytes] : llvm::zip(files, contents)) {
    const std::string path = path_from(site.cwd, paths.emplace_back(places.concrete(file.path)));
    if (is_within(path, site.scratch))
      std::ignore = llvm::sys::fs::create_directories(llvm::sys::path::parent_path(path));
    // A tool may write through a link or into a device, where this would replace it.
    if (is_special(path) || !replace_file(path, bytes, file.executable))
      return std::nullopt;
  }
  return paths;
}

/// The failed stage's inputs have a folder of their own, which outlasts the command.
bool store_culprit(Store &store, const Record &culprit, const Site &site, Entry &entry) {
  const Places places(culprit.files ? culprit.files->path() : "", site.root);
  entry.culprit = abstract_ending(culprit, places);
  for (const std::string &argument : culprit.argv)
    entry.culprit.argv.push_back(places.abstract_argument(argument));
  return llvm::all_of(culprit.inputs, [&](const std::string &path) {
    const std::optional<std::string> bytes = read_file(path);
    return bytes && store_file(store, path, *bytes, places, site, entry.evidence);
  });
}

std::optional<Record> restore_culprit(const Store &store, const Entry &entry, Site site,
                                      std::shared_ptr<Scratch> folder) {
  if (!folder)
    return std::nullopt;
  site.scratch = folder->path();
  const Places places(site.scratch, site.root);
  auto inputs = restore(store, entry.evidence, places, site);
  if (!inputs)
    return std::nullopt;
  Record culprit = concrete_record(entry.culprit, places);
  culprit.cwd = site.cwd;
  culprit.inputs = std::move(*inputs);
  culprit.files = std::move(folder);
  return culprit;
}

/// Some tools make a relative path absolute before they use it, so an absolute path in the working
/// folder may be a relative one in disguise. Unless an argument settles that, both readings count.
void undo_absolute_paths(const Key &key, const Site &site, Observation &seen) {
  llvm::SmallString<256> real_cwd;
  std::ignore = llvm::sys::fs::real_path(site.cwd, real_cwd);
  const auto relative = [&](StringRef path) -> std::string {
    if (key.named.contains(path) || is_within(path, site.root) || is_within(path, site.scratch))
      return "";
    for (const StringRef cwd : {StringRef(site.cwd), real_cwd.str()})
      if (is_within(path, cwd))
        return path.drop_front(cwd.size()).ltrim('/').str();
    return "";
  };
  for (const std::string &path : std::vector(seen.written)) {
    if (const std::string local = relative(path); !local.empty() && key.named.contains(local)) {
      std::erase(seen.written, path);
      seen.add_written(local);
    } else if (!key.named.contains(path) && !is_within(path, site.scratch) &&
               llvm::sys::fs::exists(path_from(site.cwd, path))) {
      // There is no telling where this output would go from another place.
      seen.tie_to_folders(site);
    }
  }
  for (size_t i = 0, count = seen.facts.size(); i < count; ++i) {
    const std::string local = seen.facts[i].is_about_path() ? relative(seen.facts[i].name) : "";
    if (local.empty())
      continue;
    if (!key.named.contains(local))
      seen.facts.push_back(seen.facts[i]);
    seen.facts[i].name = local;
  }
}

std::vector<Fact> abstract_facts(const std::vector<Fact> &facts, const Key &key, const Site &site) {
  std::vector<Fact> result;
  for (const Fact &fact : facts) {
    result.push_back(fact);
    if (!fact.is_about_path())
      continue;
    result.back().name = key.places.abstract_path(fact.name);
    // A path in the root that no argument spells may have come from the root, or may lie there by
    // chance. Under another root, both readings must hold.
    if (result.back().name != fact.name && !is_within(fact.name, site.scratch) &&
        !key.named.contains(fact.name))
      result.push_back(fact);
  }
  return result;
}

} // namespace

std::string relative_base(const std::vector<Fact> &facts, const Site &site) {
  StringRef climb;
  for (const Fact &fact : facts) {
    StringRef rest = fact.name;
    while (rest.consume_front("../") || rest.consume_front("./")) {
    }
    const StringRef own = StringRef(fact.name).drop_back(rest.size());
    if (fact.is_about_path() && own.count("..") > climb.count(".."))
      climb = own;
  }
  llvm::SmallString<256> base;
  std::ignore = llvm::sys::fs::real_path(path_from(site.cwd, climb), base);
  return base.str().str();
}

std::optional<Outcome> Results::find(const Key &key, const Site &site,
                                     const NewFolder &new_folder) {
  for (const auto &[used, name] : slots(store, key.digest)) {
    std::optional<Entry> entry = used ? load(store, name, key.places) : std::nullopt;
    if (!entry ||
        !llvm::all_of(entry->facts, [&](Fact &fact) { return witness.holds(fact, site); }))
      continue;
    Outcome outcome{concrete_record(entry->ending, key.places)};
    Record &record = outcome.record;
    if (!record.ok()) {
      std::optional<Record> culprit = restore_culprit(store, *entry, site, new_folder());
      if (!culprit)
        continue;
      record.children.push_back(std::move(*culprit));
    }
    const auto paths = restore(store, entry->outputs, key.places, site);
    if (!paths)
      continue;
    store.mark_used(name);
    outcome.seen.facts = std::move(entry->facts);
    for (const std::string &path : *paths)
      outcome.seen.add_written(path);
    outcome.seen.stamp_outputs(site);
    record.saved_seconds = entry->seconds;
    record.peak_memory = entry->peak_memory;
    record.stages_reused = entry->stages;
    return outcome;
  }
  return std::nullopt;
}

std::string Results::explain(const std::string &digest, const Key &key, const Site &site) {
  std::optional<Entry> entry = load(store, slots(store, digest).front().second, key.places);
  if (entry)
    for (Fact &fact : entry->facts)
      if (!is_within(fact.name, site.scratch) && !witness.holds(fact, site))
        return witness.explain(fact, site);
  return "";
}

std::optional<Entry> Results::keep(const Key &key, const Site &site, Outcome &outcome,
                                   bool with_temporaries) {
  auto &[record, seen] = outcome;
  seen.merge(key.spellings);
  undo_absolute_paths(key, site, seen);
  seen.tidy(witness, site);
  std::erase_if(seen.facts, [&](Fact &fact) {
    if (!fact.is_about_path() || !is_within(fact.name, site.scratch))
      return false;
    if (with_temporaries && !key.named.contains(fact.name))
      fact = witness.observe(fact.kind, fact.name, site);
    return !with_temporaries || key.named.contains(fact.name) || fact.value.empty();
  });
  if (!store.enabled() || !seen.doubt.empty())
    return std::nullopt;

  Entry entry{.ending = abstract_ending(record, key.places),
              .seconds = record.run_seconds + record.saved_seconds,
              .peak_memory = record.peak_memory,
              .stages = record.stages_run + record.stages_reused};
  Observation shown;
  const auto look_into = [&, base = relative_base(seen.facts, site)](StringRef text) {
    shown.add_spellings(text, site);
    if (base != site.cwd && text.contains(base))
      shown.add_spellings(site.cwd, site);
  };
  look_into(entry.ending.out + entry.ending.err);
  bool stored = record.ok() || store_culprit(store, *record.culprit(), site, entry);
  for (const std::string &path : seen.written) {
    const bool wanted = with_temporaries || !is_within(path, site.scratch);
    const auto bytes = wanted ? seen.read_output(path, site) : std::nullopt;
    if (!bytes)
      continue;
    look_into(key.places.is_table(*bytes) ? "" : StringRef(*bytes));
    stored = stored && store_file(store, path, *bytes, key.places, site, entry.outputs);
  }
  shown.tidy(witness, site);
  seen.merge(std::move(shown));
  entry.facts = abstract_facts(seen.facts, key, site);
  if (!stored || !seen.doubt.empty())
    return std::nullopt;
  add(key, entry);
  return entry;
}

void Results::add(const Key &key, const Entry &entry) {
  store.save(slots(store, key.digest).back().second, entry);
}

} // namespace offloadkit

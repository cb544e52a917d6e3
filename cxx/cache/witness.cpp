#include "cache/witness.h"

#include "cache/codec.h"
#include "cache/digest.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <unistd.h>

using llvm::StringRef;
namespace fs = llvm::sys::fs;

namespace offloadkit {
namespace {

using Kind = Fact::Kind;

constexpr const char *loader_cache = "/etc/ld.so.cache";

std::string hash_file(const std::string &path, const Stamp &stamp) {
  settle(stamp);
  const Descriptor file = Descriptor::open(path, O_RDONLY | O_NONBLOCK);
  llvm::BLAKE3 state;
  std::string buffer(std::min<uint64_t>(stamp.size + 1, Witness::large_file), '\0');
  ssize_t got = 0;
  while ((got = read(file.get(), buffer.data(), buffer.size())) > 0)
    state.update(StringRef(buffer.data(), got));
  struct stat after{};
  return got == 0 && fstat(file.get(), &after) == 0 && stamp_of(after) == stamp ? finish(state)
                                                                                : "";
}

std::string hash_listing(const std::string &folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end && !error;
       entry.increment(error))
    names.push_back(llvm::sys::path::filename(entry->path()).str());
  llvm::sort(names);
  return digest(llvm::join(names, "/"));
}

/// Only the entries for `name`, so that installing an unrelated library invalidates nothing.
std::string loader_entries(StringRef name) {
  const std::string cache = read_file(loader_cache).value_or("");
  const std::string ending = "/" + name.str() + '\0';
  std::string entries;
  for (size_t at = 0; (at = cache.find(ending, at)) != std::string::npos; at += ending.size())
    entries += StringRef(cache).slice(cache.rfind('\0', at) + 1, at + ending.size());
  return entries;
}

std::string subject(const Fact &fact, const Site &site) {
  return fact.kind == Kind::Library ? loader_cache : path_from(site.cwd, fact.name);
}

} // namespace

const char *Witness::type_of(uint32_t mode) {
  if (!mode)
    return "";
  return S_ISDIR(mode) ? "folder" : (mode & S_IXUSR) ? "program" : "file";
}

Witness::Status Witness::look(const std::string &path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? Status{status.st_mode, stamp_of(status)} : Status{};
}

Witness::Status Witness::recall(const Fact &fact, const Site &site) {
  // Most facts name a header by its absolute path, which is spared a copy.
  const bool absolute = fact.kind != Kind::Library && fact.name.starts_with('/');
  const std::string joined = absolute ? "" : subject(fact, site);
  const std::string &path = absolute ? fact.name : joined;
  if (!snapshot || is_within(fact.name, site.scratch) || is_within(fact.name, site.root))
    return look(path);
  {
    const std::shared_lock lock(statuses_mutex);
    if (const auto found = statuses.find(path); found != statuses.end())
      return found->second;
  }
  const std::lock_guard lock(statuses_mutex);
  return statuses.try_emplace(path, look(path)).first->second;
}

void Witness::forget(const std::string &path) {
  const std::lock_guard lock(statuses_mutex);
  statuses.erase(path);
}

std::string Witness::content(const std::string &path, const Stamp &stamp) {
  const std::string key(reinterpret_cast<const char *>(&stamp), sizeof stamp);
  return digests.get(key, [this, path, stamp, key] {
    if (stamp.size < large_file)
      return hash_file(path, stamp);
    const std::string name = digest(key + path) + ".digest";
    if (const auto known = store.load<std::string>(name))
      return *known;
    const std::string value = hash_file(path, stamp);
    if (!value.empty())
      store.save(name, value);
    return value;
  });
}

Fact Witness::observe(Kind kind, const std::string &name, const Site &site) {
  Fact fact{kind, name};
  if (kind == Kind::Spelling) {
    fact.value = site.spelling(name);
    return fact;
  }
  if (kind == Kind::Variable) {
    if (const std::optional<StringRef> value = site.environment.get(name))
      fact.value = digest(*value);
    return fact;
  }
  const std::string path = subject(fact, site);
  const Status status = look(path);
  if (kind == Kind::Type) {
    fact.value = type_of(status.mode);
  } else if (kind == Kind::Target) {
    llvm::SmallString<256> target;
    std::ignore = fs::real_path(path, target);
    fact.value = target.str();
  } else if (kind == Kind::Content) {
    fact.value = S_ISREG(status.mode) ? content(path, status.stamp) : "";
    fact.stamp = fact.value.empty() ? Stamp{} : status.stamp;
  } else if (status.mode) {
    settle(status.stamp);
    fact.value = kind == Kind::Listing ? hash_listing(path) : loader_entries(name);
    fact.stamp = status.stamp;
  }
  return fact;
}

std::optional<Fact> Witness::observe_read(const std::string &name, const Stamp &stamp,
                                          const Site &site) {
  Fact fact = observe(Kind::Content, name, site);
  return fact.stamp == stamp ? std::optional(std::move(fact)) : std::nullopt;
}

bool Witness::holds(Fact &fact, const Site &site) {
  if (fact.kind == Kind::Type)
    return fact.value == type_of(recall(fact, site).mode);
  if (fact.stamp != Stamp{} && fact.stamp == recall(fact, site).stamp)
    return true;
  const Fact current = observe(fact.kind, fact.name, site);
  if (current.value != fact.value)
    return false;
  fact.stamp = current.stamp;
  return true;
}

std::string Witness::explain(const Fact &fact, const Site &site) {
  if (fact.kind == Kind::Spelling && fact.name == "archs")
    return "a source reads the list of archs, which is another";
  if (fact.kind == Kind::Spelling)
    return fact.name == "cwd" ? "its result names the working folder, which is another"
                              : "its result names the output's place, which is another";
  if (fact.kind == Kind::Variable)
    return "$" + fact.name + " changed";
  StringRef name = fact.name;
  name.consume_front("./");
  if (fact.value.empty())
    return name.str() + " appeared";
  return name.str() + (look(subject(fact, site)).mode ? " changed" : " is gone");
}

} // namespace offloadkit

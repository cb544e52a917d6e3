#include "cache/store.h"

#include "cache/codec.h"
#include "cache/digest.h"
#include "run/process.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <unistd.h>

using llvm::StringRef;
namespace fs = llvm::sys::fs;

namespace offloadkit {

void fields(auto &codec, SharedTally &tally) {
  codec(tally.fetched, tally.missed, tally.sent, tally.bytes_fetched, tally.bytes_sent,
        tally.saved_seconds);
}

void fields(auto &codec, Tally &tally) {
  codec(tally.size, tally.stages_run, tally.stages_reused, tally.saved_seconds, tally.shared);
}

namespace {

constexpr uint64_t block = 4096;

uint64_t on_disk(uint64_t size) { return (size + block - 1) / block * block; }

struct File {
  int64_t used;
  uint64_t size;
  std::string path;
};

/// Only files with our names, since the user chooses the folder and may keep other things in it.
std::vector<File> list_files(const std::string &folder) {
  std::vector<File> files;
  for (const char first : StringRef("0123456789abcdef")) {
    std::error_code error;
    for (fs::directory_iterator entry(folder + "/" + first, error), end; entry != end && !error;
         entry.increment(error)) {
      const StringRef name = llvm::sys::path::filename(entry->path());
      struct stat status{};
      if (name.find_if_not(llvm::isHexDigit) == digest_length && name[digest_length] == '.' &&
          lstat(entry->path().c_str(), &status) == 0 && S_ISREG(status.st_mode))
        files.push_back({nanoseconds(status.st_mtim), on_disk(status.st_size), entry->path()});
    }
  }
  return files;
}

/// Creates private folders, since the cache holds the user's code.
void make_folder(StringRef folder) {
  std::ignore = fs::create_directories(folder, true, fs::perms::owner_all);
}

void write_tally(const Descriptor &file, const Tally &tally) {
  const std::string bytes = encode(tally);
  if (pwrite(file.get(), bytes.data(), bytes.size(), 0) > 0)
    (void)!ftruncate(file.get(), bytes.size());
}

} // namespace

Store::Store(const std::string &folder, uint64_t limit)
    : folder(folder.empty() ? "" : folder + "/stages"), limit(limit) {}

std::string Store::path(StringRef name) const {
  return (folder + "/" + name.take_front() + "/" + name).str();
}

Descriptor Store::open_top(StringRef name) const {
  if (!enabled())
    return Descriptor();
  const std::string file = path_from(folder, name);
  if (Descriptor found = Descriptor::open(file, O_RDWR | O_CREAT))
    return found;
  make_folder(folder);
  return Descriptor::open(file, O_RDWR | O_CREAT);
}

std::optional<std::string> Store::read(StringRef name) const {
  return enabled() ? read_file(path(name)) : std::nullopt;
}

bool Store::write(StringRef name, StringRef bytes) {
  if (!enabled())
    return false;
  const std::string file = path(name);
  if (!replace_file(file, bytes)) {
    make_folder(llvm::sys::path::parent_path(file));
    if (!replace_file(file, bytes))
      return false;
  }
  // A long build must not outgrow the limit, nor a killed one leave much uncounted.
  if ((written += on_disk(bytes.size())) > limit / 16)
    account({});
  return true;
}

std::optional<int64_t> Store::last_use(StringRef name) const {
  struct stat status{};
  if (!enabled() || stat(path(name).c_str(), &status) != 0)
    return std::nullopt;
  return nanoseconds(status.st_mtim);
}

void Store::mark_used(StringRef name) const { utimensat(AT_FDCWD, path(name).c_str(), nullptr, 0); }

std::optional<std::string> Store::put_blob(StringRef bytes) {
  std::string name = digest(bytes) + ".blob";
  // Comparing, rather than trusting the name, mends a damaged file.
  if (read(name) == bytes)
    mark_used(name);
  else if (!write(name, bytes))
    return std::nullopt;
  return name;
}

std::optional<std::string> Store::get_blob(StringRef name) const {
  std::optional<std::string> bytes = read(name);
  if (!bytes || digest(*bytes) + ".blob" != name)
    return std::nullopt;
  mark_used(name);
  return bytes;
}

bool Store::lend_blob(StringRef name, const std::string &link) const {
  const auto mapped = llvm::MemoryBuffer::getFile(path(name), false, false);
  if (!mapped || digest((*mapped)->getBuffer()) + ".blob" != name)
    return false;
  mark_used(name);
  return symlink(path(name).c_str(), link.c_str()) == 0;
}

std::optional<Descriptor> Store::try_claim(StringRef key) const {
  Descriptor claims = open_top("claims");
  int64_t byte = 0;
  key.take_front(15).getAsInteger(16, byte);
  // Holders sign a small table. Two that share an entry cost at worst one stage run twice.
  const off_t entry = byte % 1024 * 4;
  int32_t holder = getpid();
  if (!claims || claims.lock(byte, false))
    (void)!pwrite(claims.get(), &holder, sizeof holder, entry);
  else if ((errno == EAGAIN || errno == EACCES) &&
           !(pread(claims.get(), &holder, sizeof holder, entry) > 0 && is_stopped(holder)))
    return std::nullopt;
  return claims;
}

void Store::account(Tally work) {
  const Descriptor file = open_top("tally");
  if (!file || !file.lock(0, true))
    return;
  const std::optional<Tally> before = decode<Tally>(file.read());
  Tally tally = before.value_or(Tally{});
  const uint64_t added = written.exchange(0);
  tally.size = before ? tally.size + added : usage().size;
  tally.stages_run += work.stages_run;
  tally.stages_reused += work.stages_reused;
  tally.saved_seconds += work.saved_seconds;
  tally.shared.fetched += work.shared.fetched;
  tally.shared.missed += work.shared.missed;
  tally.shared.sent += work.shared.sent;
  tally.shared.bytes_fetched += work.shared.bytes_fetched;
  tally.shared.bytes_sent += work.shared.bytes_sent;
  tally.shared.saved_seconds += work.shared.saved_seconds;
  // Going well under the limit keeps the walk over all files rare.
  if (tally.size > limit)
    tally.size = evict(limit / 10 * 8);
  write_tally(file, tally);
}

Tally Store::tally() const {
  return decode<Tally>(read_file(path_from(folder, "tally"))).value_or(Tally{});
}

Usage Store::usage() const {
  Usage usage;
  for (const File &file : list_files(folder)) {
    usage.size += file.size;
    ++usage.files;
  }
  return usage;
}

uint64_t Store::evict(uint64_t size) const {
  std::vector<File> files = list_files(folder);
  llvm::sort(files, [](const File &a, const File &b) { return a.used > b.used; });
  uint64_t seen = 0, kept = 0;
  for (const File &file : files) {
    seen += file.size;
    if (seen <= size || unlink(file.path.c_str()) != 0)
      kept += file.size;
  }
  return kept;
}

void Store::prune(uint64_t size) {
  const Descriptor file = open_top("tally");
  if (!file || !file.lock(0, true))
    return;
  Tally tally = size ? decode<Tally>(file.read()).value_or(Tally{}) : Tally{};
  tally.size = evict(size);
  write_tally(file, tally);
}

} // namespace offloadkit

#include "cache/shared_cache.h"

#include "cache/digest.h"

#include "llvm/ADT/STLExtras.h"

#include <zstd.h>

using llvm::StringRef;

namespace offloadkit {
namespace {

constexpr size_t entries_per_key = 8;
constexpr size_t largest_results = 64 << 20, largest_parcel = 512 << 20;
/// However long the store says that a stage took, no download is worth more.
constexpr double longest_wait = 30;

std::string compress(StringRef bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 3);
  packed.resize(ZSTD_isError(size) ? 0 : size);
  return packed;
}

std::optional<std::string> decompress(StringRef packed, size_t limit) {
  // The values for errors are the largest of all.
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size > limit)
    return std::nullopt;
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, packed.data(), packed.size()) != size)
    return std::nullopt;
  return bytes;
}

bool have_same_conditions(const PortableEntry &one, const PortableEntry &other) {
  return one.ties == other.ties && encode(one.facts) == encode(other.facts);
}

} // namespace

SharedCache::SharedCache(const Sharing &sharing, bool exact, Store &store, Witness &witness,
                         const Interrupt &interrupt)
    : in_use(sharing.enabled() && store.enabled()), read_only(sharing.read_only), exact(exact),
      store(store), witness(witness), carrier(sharing, interrupt) {}

std::shared_ptr<SharedCache::Lookup> SharedCache::look_up(const Key &key, const Arguments &argv,
                                                          const Role &role, const Site &site) {
  // A preamble is larger than everything that it helps to make.
  if (!in_use || !role.known() || role.kind == "preamble" || !unrepeatable_argument(argv).empty())
    return nullptr;
  auto lookup = std::make_shared<Lookup>(Lookup{{key, argv, role, site}});
  const std::string name = lookup->passage.digest() + ".results";
  const std::string packed = carrier.get(name, 0).value_or("");
  if (auto entries = decode<std::vector<PortableEntry>>(decompress(packed, largest_results), name);
      entries && entries->size() <= entries_per_key)
    lookup->entries = std::move(*entries);
  for (const PortableEntry &sent : lookup->entries)
    if (auto entry = lookup->passage.receive(sent, exact, witness);
        entry && fetch_outputs(lookup->passage, sent, *entry)) {
      lookup->found = std::move(entry);
      break;
    }
  const std::lock_guard lock(mutex);
  tally.bytes_fetched += packed.size();
  ++(lookup->found ? tally.fetched : tally.missed);
  tally.saved_seconds += lookup->found ? lookup->found->seconds : 0;
  return lookup;
}

bool SharedCache::fetch_outputs(const Passage &passage, const PortableEntry &sent, Entry &entry) {
  if (sent.outputs.empty())
    return true;
  if (sent.parcel.size() != digest_length || !llvm::all_of(sent.parcel, llvm::isHexDigit))
    return false;
  const std::string packed =
      carrier.get(sent.parcel + ".parcel", std::min(entry.seconds, longest_wait)).value_or("");
  const std::optional<std::string> bytes = decompress(packed, largest_parcel);
  auto parcel = bytes && digest(*bytes) == sent.parcel ? decode<Parcel>(bytes) : std::nullopt;
  if (!parcel || parcel->size() != entry.outputs.size())
    return false;
  for (auto [file, part] : llvm::zip(entry.outputs, *parcel)) {
    const std::optional<std::string> content = passage.unpack(file, std::move(part));
    const std::optional<std::string> blob = content ? store.put_blob(*content) : std::nullopt;
    if (!blob)
      return false;
    file.blob = *blob;
  }
  const std::lock_guard lock(mutex);
  tally.bytes_fetched += packed.size();
  return true;
}

void SharedCache::offer(std::shared_ptr<Lookup> lookup, Entry entry) {
  if (read_only || !carrier.takes_uploads())
    return;
  const std::lock_guard lock(mutex);
  if (!sender)
    sender.emplace(llvm::hardware_concurrency());
  sender->async(
      [this, lookup = std::move(lookup), entry = std::move(entry)] { send(*lookup, entry); });
}

void SharedCache::send(Lookup &lookup, const Entry &entry) {
  Parcel parcel;
  size_t size = 0;
  for (const StoredFile &file : entry.outputs) {
    std::optional<std::string> bytes = store.get_blob(file.blob);
    if (!bytes || (size += bytes->size()) > largest_parcel)
      return;
    parcel.push_back(std::move(*bytes));
  }
  std::optional<PortableEntry> sent = lookup.passage.send(entry, parcel, scanner);
  if (!sent)
    return;
  const std::string bytes = encode(parcel), name = lookup.passage.digest() + ".results";
  sent->parcel = digest(bytes);
  std::vector<PortableEntry> &entries = lookup.entries;
  std::erase_if(entries,
                [&](const PortableEntry &old) { return have_same_conditions(old, *sent); });
  entries.insert(entries.begin(), *sent);
  entries.resize(std::min(entries.size(), entries_per_key));

  std::vector files{sent->parcel + ".parcel", compress(bytes), name,
                    compress(encode(entries, name))};
  size = files[1].size() + files[3].size();
  if (!carrier.put(std::move(files)))
    return;
  const std::lock_guard lock(mutex);
  ++tally.sent;
  tally.bytes_sent += size;
}

SharedTally SharedCache::settle() {
  if (sender)
    sender->wait();
  return std::exchange(tally, {});
}

void SharedCache::finish_command(bool compiles_only) {
  if (!sender)
    return;
  sender->wait();
  carrier.finish_command(compiles_only);
}

} // namespace offloadkit

#include "engine/history.h"

#include "cache/codec.h"
#include "cache/digest.h"

namespace offloadkit {
namespace {

struct Note {
  std::string key, arguments, doubt;
  uint64_t peak_memory = 0;
  bool operator==(const Note &) const = default;
};

void fields(auto &codec, Note &note) {
  codec(note.key, note.arguments, note.doubt, note.peak_memory);
}

std::string note_name(const std::string &identity) { return digest(identity) + ".note"; }

/// Stages of one class need about as much memory as each other. Debug info can multiply it.
std::string class_name(const Arguments &argv, const Role &role) {
  const bool debug = has_any(argv, {"-g", "-g *", "-debug-info-kind=*", "-O0"});
  return digest(role.kind + " " + role.tool + " " + value_of(argv, "-triple").str() +
                (debug ? " debug" : "")) +
         ".peak";
}

/// These see a whole program's device code at once, and have been known to exhaust machines.
bool may_be_huge(const Role &role) {
  return matches(role.kind, {"device-link", "post-link", "device-optimize", "device-codegen",
                             "device-assemble"});
}

} // namespace

std::string History::reason(const std::string &identity, const Key &key, const Site &site) {
  if (!store.enabled())
    return "the cache is off";
  const std::optional<Note> last = store.load<Note>(note_name(identity));
  if (last && last->arguments != key.arguments)
    return "its arguments or locale, loader or driver variables changed";
  if (std::string why = last ? results.explain(last->key, key, site) : ""; !why.empty())
    return why;
  if (last && last->key == key.digest && !last->doubt.empty())
    return "its result is never reused: " + last->doubt;
  if (std::string why = results.explain(key.digest, key, site); !why.empty())
    return why;
  if (last && last->key != key.digest)
    return "the output of an earlier stage changed";
  return last ? "its result is no longer in the cache" : "it has not run before";
}

uint64_t History::peak_of_class(const std::string &name) {
  const std::lock_guard lock(mutex);
  uint64_t &peak = peaks[name];
  if (!peak)
    peak = store.load<uint64_t>(name).value_or(0);
  return peak;
}

uint64_t History::claim(const std::string &identity, const Arguments &argv, const Role &role,
                        uint64_t budget) {
  constexpr uint64_t gibibyte = 1 << 30;
  if (const auto last = store.load<Note>(note_name(identity)); last && last->peak_memory)
    return last->peak_memory / 8 * 9;
  if (const uint64_t peak = peak_of_class(class_name(argv, role)))
    return peak / 4 * 5;
  return may_be_huge(role) ? std::min(budget / 5 * 3, 8 * gibibyte)
                           : std::min(budget / 4, gibibyte);
}

void History::note(const std::string &identity, const Key &key, const Arguments &argv,
                   const Role &role, const Outcome &outcome) {
  const Record &record = outcome.record;
  if (record.interrupted)
    return;
  // The stages inside it make their own claims.
  uint64_t peak = record.peak_memory;
  if (role.starts_stages && !role.front_end)
    peak = std::min<uint64_t>(peak, 256 << 20);
  if (record.out_of_memory)
    peak *= 2;
  const Note note{key.digest, key.arguments, outcome.seen.doubt, peak};
  if (store.load<Note>(note_name(identity)) != note)
    store.save(note_name(identity), note);

  const std::string name = class_name(argv, role);
  const uint64_t before = peak_of_class(name);
  // The largest recent peak: one outlier fades as smaller stages follow.
  const uint64_t after = std::max(peak, before - before / 32);
  if (record.reused || after / 16 == before / 16)
    return;
  const std::lock_guard lock(mutex);
  peaks[name] = after;
  store.save(name, after);
}

} // namespace offloadkit

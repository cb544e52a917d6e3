// The second level of a lookup: under each key, a few results, each with the facts that it rests
// on.
#pragma once

#include "cache/entry.h"
#include "cache/key.h"
#include "run/record.h"
#include "run/scratch.h"

namespace offloadkit {

struct Outcome {
  Record record;
  Observation seen;
};

class Results {
public:
  Results(Store &store, Witness &witness) : store(store), witness(witness) {}

  /// Gives a folder for the inputs of a failed stage. Null if there can be none.
  using NewFolder = std::function<std::shared_ptr<Scratch>()>;

  /// Restores the outputs of a result whose facts hold.
  std::optional<Outcome> find(const Key &key, const Site &site, const NewFolder &new_folder);
  /// Says why no result under `digest` serves, or nothing if there is none or one does.
  std::string explain(const std::string &digest, const Key &key, const Site &site);

  /// Completes `outcome.seen` with what the outputs show, and keeps the result unless it is in
  /// doubt. Temporary outputs are kept only `with_temporaries`. Gives what it kept.
  std::optional<Entry> keep(const Key &key, const Site &site, Outcome &outcome,
                            bool with_temporaries);
  /// Keeps an entry whose blobs are in the store.
  void add(const Key &key, const Entry &entry);

private:
  Store &store;
  Witness &witness;
};

/// The real path of the highest folder that the relative paths among `facts` reach. A tool that
/// resolves one of them shows this, and may not show the working folder.
std::string relative_base(const std::vector<Fact> &facts, const Site &site);

} // namespace offloadkit

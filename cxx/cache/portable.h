// A result in the form in which it travels between machines, and the way there and back.
//
// It has labels in place of bases, and no stamps. Nothing in one that arrives is taken on trust.
#pragma once

#include "cache/entry.h"
#include "cache/key.h"
#include "cache/ties.h"

namespace offloadkit {

struct Tie {
  std::string label, path, real;
  /// Only a dependency file has the path. It can be replaced there, but lines then break elsewhere.
  bool loose = false;
  bool operator==(const Tie &) const = default;
};

void fields(auto &codec, Tie &tie) { codec(tie.label, tie.path, tie.real, tie.loose); }

struct PortableEntry {
  std::vector<Fact> facts;
  std::vector<Tie> ties;
  /// Their contents travel together, in the parcel with this digest.
  std::vector<StoredFile> outputs;
  std::string parcel;
  std::string out, err;
  uint32_t milliseconds = 0, mebibytes = 0;
  uint16_t stages = 0;
};

void fields(auto &codec, PortableEntry &entry) {
  codec(entry.facts, entry.ties, entry.outputs, entry.parcel, entry.out, entry.err,
        entry.milliseconds, entry.mebibytes, entry.stages);
}

using Parcel = std::vector<std::string>;

/// One stage at one site.
class Passage {
public:
  Passage(Key key, Arguments argv, Role role, Site site);

  /// The key that the stage has on every machine.
  const std::string &digest() const { return shared_digest; }

  /// `parcel` has the contents of the entry's outputs, and becomes portable too. Nothing if the
  /// result must not leave this machine, or if no other would accept it.
  std::optional<PortableEntry> send(const Entry &entry, Parcel &parcel,
                                    InputScanner &scanner) const;
  /// The entry as this machine would have made it, but for its blobs. Nothing unless its facts hold
  /// here and it writes what the stage could.
  std::optional<Entry> receive(const PortableEntry &entry, bool exact, Witness &witness) const;
  /// The content of one of that entry's outputs, from its part of the parcel.
  std::optional<std::string> unpack(const StoredFile &file, std::string bytes) const;

private:
  bool may_write(const std::vector<StoredFile> &outputs) const;
  bool is_dependency_file(const StoredFile &file) const;
  std::string variable(llvm::StringRef name, Labels &used) const;
  std::vector<Fact> portable_facts(const std::vector<Fact> &facts, Labels &used) const;

  Key key;
  Arguments argv;
  Role role;
  Site site;
  Bases bases;
  std::string shared_digest;
};

} // namespace offloadkit

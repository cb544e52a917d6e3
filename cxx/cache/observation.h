// Everything that a stage, and the stages inside it, learnt from outside and wrote.
#pragma once

#include "cache/witness.h"
#include "run/tracer.h"

#include "llvm/ADT/StringSet.h"

namespace offloadkit {

class Observation {
public:
  std::vector<Fact> facts;
  /// The files made, in order. Some may be gone again.
  std::vector<std::string> written;
  /// Of those, the ones that this program itself made where nothing was.
  std::vector<std::string> created;
  /// Why the result must not be reused, or empty.
  std::string doubt;
  /// Whether the result stays right while the facts hold, even if it cannot be kept in the cache.
  bool complete = true;

  /// What a stage finds in a file that it wrote itself is no fact about the outside.
  void add(Fact fact);
  void add_written(const std::string &path);
  void merge(Observation later);
  /// Notes how the files just written are now, so that `read_output` can tell another's writing.
  void stamp_outputs(const Site &site);
  /// Nothing if the file is gone, or if it cannot be kept, which is then noted as a doubt.
  std::optional<std::string> read_output(const std::string &path, const Site &site);

  void do_not_keep(const std::string &why);
  void distrust(const std::string &why);

  /// Adds a part of a program's log. Only in a `front_end` does the clock count.
  void add_uses(const std::vector<Use> &uses, bool front_end, Witness &witness, const Site &site);
  /// Says that a program has ended, and that all of its log was added.
  void end_program();
  /// Adds the content of each file that was only asked about, for a program that judges files by
  /// their size and time.
  void add_probed_contents(Witness &witness, const Site &site);
  /// Notes each member of `site` whose text is in `text`.
  void add_spellings(llvm::StringRef text, const Site &site);
  /// Has the result serve only with this working folder and this folder for its output.
  void tie_to_folders(const Site &site);

  /// Drops repeated and implied facts, and distrusts the result if two facts disagree.
  void tidy(Witness &witness, const Site &site);

private:
  void add_read(const Use &use, Witness &witness, const Site &site);

  llvm::StringSet<> own_files, uses_seen;
  /// By absolute path.
  llvm::StringMap<Stamp> stamps;
  int unaccounted_programs = 1;
};

bool is_elf(const std::string &path);

} // namespace offloadkit

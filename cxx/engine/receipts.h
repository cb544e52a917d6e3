// What a build folder knows of its outputs: for each, the command that made it and the facts that
// it rests on. A fact that many commands share is held once. Not for use from several threads.
#pragma once

#include "cache/results.h"

namespace offloadkit {

struct Receipt {
  std::string output, command;
  /// Positions in the table of facts. Those about its outputs come last.
  std::vector<uint32_t> facts;
  std::string out, err;
  double seconds = 0;
  uint64_t peak_memory = 0;
  unsigned stages = 0;
};

class Receipts {
public:
  /// Follows the build folder's path.
  static constexpr const char *file_name = "/.offloadkit-receipts";

  /// A file that is missing or damaged gives no receipts.
  explicit Receipts(std::string file);

  const Receipt *find(llvm::StringRef output) const;
  bool holds(const Receipt &receipt, Witness &witness, const Site &site);
  /// With an empty `command`, the receipt only tells how long the command takes.
  void set(const std::string &output, const std::string &command, const Outcome &outcome);
  void save();

  /// Takes over what `other` knows of these outputs.
  void adopt(const Receipts &other, const std::vector<std::string> &outputs);
  /// Each fact once on which these outputs rest.
  std::vector<Fact> facts_of(const std::vector<std::string> &outputs) const;

private:
  uint32_t intern(const Fact &fact);

  std::string file;
  std::vector<Fact> facts;
  llvm::StringMap<uint32_t> positions;
  llvm::StringMap<Receipt> receipts;
  bool changed = false;
};

} // namespace offloadkit

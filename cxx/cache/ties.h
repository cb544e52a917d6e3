// What ties a result to one of its bases: the ways in which a folder's path can reach an output.
//
// A tied result serves only where that base has the same path.
#pragma once

#include "cache/bases.h"
#include "cache/once.h"
#include "cache/store.h"
#include "plan/tools.h"

namespace offloadkit {

/// The bases that the arguments alone tie a stage to, as debug info and macro definitions do.
Labels tied_by_arguments(const Arguments &words, const Role &role, const Bases &bases,
                         const Site &site);

/// Whether `bytes` hold `path` as text, as wide text, or at any bit in the forms of LLVM's bitcode.
bool shows(llvm::StringRef bytes, llvm::StringRef path);

/// Looks into the files that stages have read. Safe to use from many threads.
class InputScanner {
public:
  /// What it finds in large files is kept in `store`.
  explicit InputScanner(Store &store) : store(store) {}

  /// Of `used`, the bases whose path an input spells out, since that text does not move with the
  /// base; and those of the user's code if it asks for its own file names. `facts` are concrete.
  Labels tied_by_inputs(const std::vector<Fact> &facts, const Labels &used, const Arguments &words,
                        const Bases &bases, const Site &site);

private:
  /// One letter for each text: '1' if the file has it, or is no longer what the stage read.
  std::string search(const std::string &file, const Fact &fact,
                     const std::vector<std::string> &texts);

  Store &store;
  Once<std::string> answers;
};

} // namespace offloadkit

// Takes the names of temporary files and of the output's folder out of text, and puts others in.
//
// Temporary files are numbered in the order in which a stage is given them, by their path without
// its extension. So a name that a tool derives from one, such as x_0.bc from x.table, follows it.
#pragma once

#include "llvm/ADT/StringMap.h"

#include <string>
#include <vector>

namespace offloadkit {

class Places {
public:
  Places(std::string scratch, std::string root)
      : scratch(std::move(scratch)), root(std::move(root)) {}

  void add_temporary(llvm::StringRef path);

  /// Replaces temporary names, wherever they stand.
  std::string abstract_text(llvm::StringRef text) const;
  /// Replaces the root too, where `path` starts with it.
  std::string abstract_path(llvm::StringRef path) const;
  /// Replaces the root too, where `argument` is a path in it or a plain option with such a path.
  std::string abstract_argument(llvm::StringRef argument) const;
  std::string concrete(llvm::StringRef text) const;

  /// Whether a file is a list of temporary files, and must be read with `abstract_text`.
  bool is_table(llvm::StringRef content) const;

private:
  std::string scratch, root;
  std::vector<std::string> stems;
  llvm::StringMap<size_t> numbers;
  size_t longest = 0;
};

} // namespace offloadkit

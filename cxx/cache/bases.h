// The folders that lie elsewhere on another machine: the toolchain's, the checkout's and the home.
//
// They are told from a stage's arguments and labelled in the order of their appearance, so the same
// stage finds the same labels anywhere. A wrong guess costs a hit and no more, since every fact is
// checked at the place that its label has here.
#pragma once

#include "cache/fact.h"
#include "plan/arguments.h"

#include <set>

namespace offloadkit {

struct Base {
  std::string label, path;
  /// `path` with links followed, which is how some tools name it.
  std::string real;
  /// It holds a toolchain, and none of the user's code.
  bool installed = false;
};

using Labels = std::set<std::string>;

class Bases {
public:
  /// `words` are a key's: the temporary files and the output's folder are out of them already.
  Bases(const Arguments &words, const Site &site);

  const std::vector<Base> &all() const { return bases; }
  const Base *labelled(llvm::StringRef label) const;
  /// The innermost one that holds `path`, or null.
  const Base *around(llvm::StringRef path) const;

  /// Both add the labels that they put in to `used`. A `resolved` path has no links in it.
  std::string abstract_path(llvm::StringRef path, Labels &used, bool resolved = false) const;
  std::string abstract_text(llvm::StringRef text, Labels &used) const;
  /// Nothing if `text` has a label that is unknown here.
  std::optional<std::string> concrete(llvm::StringRef text) const;

  /// Stands on both sides of a label. Doubled, it stands for itself.
  static constexpr char mark = '\1';

private:
  void add(std::string label, llvm::StringRef path, bool installed);
  /// Takes the longest base off the front of `text` if one of `endings` or nothing follows it.
  std::string take_base(llvm::StringRef &text, llvm::StringRef endings, Labels &used,
                        bool resolved) const;

  std::vector<Base> bases;
};

} // namespace offloadkit

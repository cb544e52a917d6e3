// One thing that a program learnt from outside. A result is valid while all its facts hold.
#pragma once

#include "run/environment.h"
#include "trace/protocol.h"

namespace offloadkit {

struct Fact {
  enum class Kind : uint8_t {
    Content,  ///< The digest of a file.
    Type,     ///< "file", "program" or "folder"; empty if the path is absent.
    Listing,  ///< The digest of the names in a folder that the program itself listed.
    Target,   ///< Where a path leads once symbolic links are followed.
    Library,  ///< What the loader's own cache offers under a file name.
    Variable, ///< The digest of a variable's value; empty if it is unset.
    Spelling, ///< A member of the Site whose very text reached the result.
  };
  Kind kind = Kind::Content;
  std::string name, value;
  /// While the file has this stamp, the fact holds without a look inside.
  Stamp stamp;

  bool is_about_path() const { return kind <= Kind::Target; }
};

void fields(auto &codec, Fact &fact) { codec(fact.kind, fact.name, fact.value, fact.stamp); }

/// Where a program runs. Keys leave out `cwd`, `root` and `prefix`, so a result serves wherever its
/// facts hold. If one of them reaches the result, a Spelling fact says so.
struct Site {
  std::string cwd;
  Environment environment;
  /// The folder of the command's output, as the command spells it.
  std::string root;
  /// What tells this source's internal names from those of other sources.
  std::string prefix;
  /// The folder of the command's temporary files.
  std::string scratch;
  /// The argument that lists all of a CUDA command's archs. Keys leave it out too.
  std::string archs;

  static constexpr const char *spellings[] = {"cwd", "root", "prefix"};
  const std::string &spelling(llvm::StringRef name) const {
    return name == "cwd" ? cwd : name == "root" ? root : name == "archs" ? archs : prefix;
  }
};

} // namespace offloadkit

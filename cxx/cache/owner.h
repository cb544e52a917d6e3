// The process for which a build runs. All of that build's launchers find the same one, and through
// it the same carrier.
#pragma once

#include "run/environment.h"

namespace offloadkit {

struct Owner {
  enum class Kind : uint8_t {
    Offloadkit, ///< It named itself in `owner_variable`.
    Program,    ///< This very process, which uses the library.
    BuildTool,  ///< The outermost Make, Ninja or the like above this process.
    Session,    ///< None of those. It may outlast many builds.
  };
  Kind kind = Kind::Session;
  int pid = 0;
  /// Tells it from an earlier process with its number.
  std::string birth;
};

Owner find_owner(const Environment &environment, bool in_launcher);

} // namespace offloadkit

// The variables that a program starts with. Immutable, and cheap to copy.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace offloadkit {

using Variables = std::map<std::string, std::string, std::less<>>;

class Environment {
public:
  Environment() : Environment(Variables()) {}
  explicit Environment(Variables variables)
      : shared(std::make_shared<const Variables>(std::move(variables))) {}
  static Environment of_this_process();

  const Variables &variables() const { return *shared; }
  std::optional<llvm::StringRef> get(llvm::StringRef name) const;
  Environment with(Variables changes) const;
  /// With `value` first in the colon-separated list `name`.
  Environment with_first(const std::string &name, const std::string &value) const;
  /// As "NAME=value".
  std::vector<std::string> entries() const;
  /// Where a shell in `cwd` would look for `name`, ending with the place where it finds it.
  std::vector<std::string> search(const std::string &name, const std::string &cwd) const;

private:
  std::shared_ptr<const Variables> shared;
};

} // namespace offloadkit

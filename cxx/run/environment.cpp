#include "run/environment.h"

#include "run/descriptor.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <unistd.h>

using llvm::StringRef;

namespace offloadkit {

Environment Environment::of_this_process() {
  Variables variables;
  for (char **entry = environ; *entry; ++entry) {
    const auto [name, value] = StringRef(*entry).split('=');
    variables.emplace(name, value);
  }
  return Environment(std::move(variables));
}

std::optional<StringRef> Environment::get(StringRef name) const {
  const auto found = shared->find(std::string_view(name));
  return found == shared->end() ? std::nullopt : std::optional<StringRef>(found->second);
}

Environment Environment::with(Variables changes) const {
  changes.insert(shared->begin(), shared->end());
  return Environment(std::move(changes));
}

Environment Environment::with_first(const std::string &name, const std::string &value) const {
  const StringRef rest = get(name).value_or("");
  return with({{name, rest.empty() ? value : value + ":" + rest.str()}});
}

std::vector<std::string> Environment::entries() const {
  std::vector<std::string> result;
  for (const auto &[name, value] : *shared)
    result.push_back((name + llvm::Twine('=') + value).str());
  return result;
}

std::vector<std::string> Environment::search(const std::string &name,
                                             const std::string &cwd) const {
  if (StringRef(name).contains('/'))
    return {name};
  std::vector<std::string> places;
  for (const StringRef folder : llvm::split(get("PATH").value_or("/usr/bin:/bin"), ':')) {
    places.push_back(path_from(folder.empty() ? "." : folder, name));
    if (llvm::sys::fs::can_execute(path_from(cwd, places.back())))
      break;
  }
  return places;
}

} // namespace offloadkit

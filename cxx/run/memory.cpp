#include "run/memory.h"

#include "run/descriptor.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <algorithm>
#include <limits>

using llvm::StringRef;

namespace offloadkit {
namespace {

constexpr uint64_t unlimited = std::numeric_limits<uint64_t>::max();

/// The files of one version of control groups.
struct Layout {
  const char *mount, *limit, *usage, *active_files, *inactive_files;
};
constexpr Layout version_1{"/sys/fs/cgroup/memory", "/memory.limit_in_bytes",
                           "/memory.usage_in_bytes", "total_active_file ", "total_inactive_file "};
constexpr Layout version_2{"/sys/fs/cgroup", "/memory.max", "/memory.current", "active_file ",
                           "inactive_file "};

/// The number on the first line of the file that starts with `label`.
std::optional<uint64_t> number(const std::string &path, StringRef label = "") {
  const std::string text = read_file(path).value_or("");
  for (StringRef line : llvm::split(text, '\n')) {
    uint64_t value = 0;
    if (line.consume_front(label))
      return line.ltrim().consumeInteger(10, value) ? std::nullopt : std::optional(value);
  }
  return std::nullopt;
}

uint64_t left_in_group(const std::string &folder, const Layout &layout) {
  const std::optional<uint64_t> limit = number(folder + layout.limit);
  if (!limit)
    return unlimited;
  const std::string statistics = folder + "/memory.stat";
  const uint64_t files = number(statistics, layout.active_files).value_or(0) +
                         number(statistics, layout.inactive_files).value_or(0);
  const uint64_t usage = number(folder + layout.usage).value_or(0);
  return *limit - std::min(*limit, usage - std::min(usage, files));
}

} // namespace

uint64_t available_memory(const std::string &root) {
  const std::optional<uint64_t> kibibytes = number(root + "/proc/meminfo", "MemAvailable:");
  uint64_t left = kibibytes ? *kibibytes * 1024 : unlimited;
  const std::string groups = read_file(root + "/proc/self/cgroup").value_or("");
  for (const StringRef line : llvm::split(StringRef(groups).trim(), '\n')) {
    auto [controllers, group] = line.split(':').second.split(':');
    if (!controllers.empty() && !controllers.contains("memory"))
      continue;
    const Layout &layout = controllers.empty() ? version_2 : version_1;
    for (; !group.empty(); group = llvm::sys::path::parent_path(group))
      left = std::min(left, left_in_group(root + layout.mount + group.str(), layout));
  }
  return left;
}

} // namespace offloadkit

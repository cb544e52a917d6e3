#include "engine/settings.h"

#include "plan/arguments.h"
#include "run/pool.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cmath>

using llvm::Error;
using llvm::StringRef;

namespace offloadkit {
namespace {

Error parse(StringRef text, uint64_t &size) { return parse_size(text).moveInto(size); }

Error parse(StringRef text, bool &flag) {
  flag = matches(text.lower(), {"1", "true", "yes", "on"});
  if (flag || matches(text.lower(), {"0", "false", "no", "off"}))
    return Error::success();
  return llvm::createStringError("'" + text + "' is neither 1 nor 0");
}

Error parse(StringRef text, unsigned &count) {
  if (text.getAsInteger(10, count) || count == 0)
    return llvm::createStringError("'" + text + "' is not a positive whole number");
  return Error::success();
}

Error parse(StringRef text, double &seconds) {
  if (!llvm::to_float(text, seconds) || !(seconds >= 0))
    return llvm::createStringError("'" + text + "' is not a number of seconds");
  return Error::success();
}

std::string absolute(StringRef folder) {
  llvm::SmallString<256> expanded;
  llvm::sys::fs::expand_tilde(folder, expanded);
  std::ignore = llvm::sys::fs::make_absolute(expanded);
  return expanded.str().str();
}

std::string shared_store(const Environment &environment) {
  const StringRef store = environment.get(store_variable).value_or("").trim();
  // A mistyped URL must not become a folder, whose name would show its password.
  return store.empty() || store.split('/').first.contains(':') ? store.str() : absolute(store);
}

std::string cache_folder(const Environment &environment) {
  llvm::SmallString<256> folder = environment.get("OFFLOADKIT_CACHE_DIR").value_or("");
  if (folder.empty() && llvm::sys::path::cache_directory(folder))
    llvm::sys::path::append(folder, "offloadkit");
  return folder.empty() ? "" : absolute(folder);
}

} // namespace

llvm::Expected<uint64_t> parse_size(StringRef text) {
  const StringRef digits =
      text.trim().take_while([](char c) { return llvm::isDigit(c) || c == '.'; });
  const std::string lower = text.trim().drop_front(digits.size()).ltrim().lower();
  StringRef unit = lower;
  if (!unit.consume_back("ib"))
    unit.consume_back("b");
  const size_t power = unit.empty() ? 0 : StringRef(" kmgt").find(unit);
  double number = 0;
  if (digits.empty() || !llvm::to_float(digits, number) || unit.size() > 1 ||
      power == StringRef::npos || (number = std::ldexp(number, 10 * power)) > 1e18)
    return llvm::createStringError("'" + text + "' is not a size; write one such as 500M or 10G");
  return static_cast<uint64_t>(number);
}

llvm::Expected<Settings> Settings::from(const Environment &environment) {
  Settings settings{.cache_folder = offloadkit::cache_folder(environment), .jobs = usable_cores()};
  bool no_cache = false;
  std::string problems;
  const auto read = [&](StringRef name, auto &value) {
    if (const StringRef text = environment.get(name).value_or("").trim(); !text.empty())
      if (Error error = parse(text, value))
        problems += (name + ": " + toString(std::move(error)) + "\n").str();
  };
  read("OFFLOADKIT_CACHE_SIZE", settings.cache_limit);
  read("OFFLOADKIT_NO_CACHE", no_cache);
  read("OFFLOADKIT_EXACT", settings.exact);
  read("OFFLOADKIT_JOBS", settings.jobs);
  read("OFFLOADKIT_TIME_LIMIT", settings.time_limit);
  read("OFFLOADKIT_MEMORY", settings.memory);
  read("OFFLOADKIT_PEERS", settings.peers);
  read("OFFLOADKIT_SHARED_CACHE_READ_ONLY", settings.sharing.read_only);
  read(patience_variable, settings.sharing.patience);
  settings.sharing.store = shared_store(environment);
  if (settings.sharing.store.empty())
    settings.sharing.socket = environment.get(carrier_variable).value_or("");
  settings.pool = environment.get("OFFLOADKIT_POOL").value_or("");
  if (!problems.empty())
    return llvm::createStringError(StringRef(problems).rtrim());
  settings.cache = !no_cache;
  return settings;
}

} // namespace offloadkit

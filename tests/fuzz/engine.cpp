// The engine's parsers: a driver's plan, the start of a source, a trace, a stored result, a size.
#include "cache/entry.h"
#include "cache/key.h"
#include "engine/settings.h"
#include "plan/leading_includes.h"
#include "plan/listing.h"
#include "plan/plan.h"
#include "run/relay.h"

using namespace offloadkit;

namespace {

void read_plan(llvm::StringRef text) {
  auto listing = llvm::expectedToOptional(parse_listing(text));
  const auto stages =
      listing ? llvm::expectedToOptional(make_plan(listing->commands, "/t")) : std::nullopt;
  for (const Stage &stage : stages.value_or(std::vector<Stage>())) {
    const std::vector<std::string> lists(stage.fan_out ? stage.fan_out->lists.size() : 0,
                                         "/t/a\n/t/b\n");
    llvm::consumeError(expand(stage, lists).takeError());
  }
}

void carry_names(llvm::StringRef text) {
  Places places("/t", "out");
  for (const llvm::StringRef path : temporaries_in(text, "/t"))
    places.add_temporary(path);
  if (places.concrete(places.abstract_text(text)) != text)
    __builtin_trap();
  places.concrete(text);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::StringRef text(reinterpret_cast<const char *>(data), size);
  read_plan(text);
  carry_names(text);
  starts_with_sycl({"clang", "-Iinc", "a.cpp"}, [&](const std::string &path) {
    return path.size() < 12 ? std::optional(text.str()) : std::nullopt;
  });
  decode<Entry>(seal(text.str(), ""));
  decode<Entry>(text.str());
  llvm::consumeError(parse_size(text).takeError());
  parse_request(text);
  parse_trace(text);
  return 0;
}

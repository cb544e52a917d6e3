// No log may crash the reader, and where its chunks end must not change what it finds.
#include "triage/diagnosis.h"
#include "triage/reader.h"

#include <llvm/Support/JSON.h>

#include <cstdint>
#include <cstdlib>

namespace {

std::string read_in_two(llvm::StringRef log, std::size_t cut) {
  offloadkit::LogReader reader;
  reader.feed(log.take_front(cut));
  reader.feed(log.drop_front(cut));
  reader.finish();
  std::string found;
  for (const offloadkit::Failure &failure : reader.failures().failures) {
    found += failure.signature + ' ' + failure.tool + ' ' + failure.pass + ' ' + failure.symbol +
             ' ' + failure.location + ' ' + failure.message;
    for (const std::string &line : failure.lines)
      found += '\n' + line;
  }
  return found;
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  llvm::StringRef log(reinterpret_cast<const char *>(data), size);
  std::string found = read_in_two(log, 0);
  if (!llvm::json::isUTF8(found) || found != read_in_two(log, size / 2))
    std::abort();
  if (offloadkit::diagnose({.tool = "lld", .output = log.str(), .exit_code = 1}).signature.size() !=
      12)
    std::abort();
  return 0;
}

#include "triage/diagnosis.h"

#include "triage/names.h"
#include "triage/reader.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/LineIterator.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <csignal>
#include <cstring>

namespace offloadkit {
namespace {

using enum FailureKind;
using llvm::StringRef;

/// Smaller for the failure that better explains why a program stopped.
int rank(const Failure &failure) {
  if (llvm::is_contained({Assertion, FatalError, Verifier, OutOfMemory, Signal}, failure.kind))
    return 0;
  return failure.kind == Other ? 2 : 1;
}

void quote_assembly(Failure &failure, StringRef cwd) {
  auto [file, number] = StringRef(failure.location).rsplit(':');
  llvm::SmallString<256> path(file);
  llvm::sys::path::make_absolute(cwd, path);
  std::int64_t wanted = 0;
  if (number.getAsInteger(10, wanted))
    return;
  auto assembly = llvm::MemoryBuffer::getFile(path);
  if (!assembly)
    return;
  for (llvm::line_iterator line(**assembly); !line.is_at_end(); ++line)
    if (line.line_number() == wanted) {
      std::string text = (number + " | " + line->trim().take_front(300)).str();
      failure.lines.push_back(llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text));
    }
}

Failure without_output(FailureKind kind, const std::string &tool, const std::string &message) {
  FailureSet set;
  set.add({.kind = kind, .tool = tool, .message = message}, message);
  return set.failures.front();
}

Failure classify(const StageOutcome &stage, const std::string &tool) {
  if (stage.timed_out)
    return without_output(Timeout, tool, "Ran past its time limit");
  if (stage.out_of_memory)
    return without_output(OutOfMemory, tool, "Killed for lack of memory");
  // A log cannot tell who sent SIGKILL, but the engine has seen that memory was not the cause.
  if (stage.signal == SIGKILL)
    return without_output(Signal, tool, "Killed");
  LogReader reader;
  reader.feed(stage.output);
  reader.finish_failed(tool, stage.signal ? strsignal(stage.signal) : "", stage.exit_code);
  return *llvm::min_element(reader.failures().failures,
                            [](const Failure &a, const Failure &b) { return rank(a) < rank(b); });
}

} // namespace

Failure diagnose(const StageOutcome &stage) {
  std::string tool = tool_name(stage.tool);
  Failure failure = classify(stage, tool);
  if (failure.tool.empty())
    failure.tool = tool;
  // A program that passed on the failure of another may have run a different kind of stage.
  if (stage.kind != "command" && (failure.tool == tool || failure.stage.empty()))
    failure.stage = stage.kind;
  if (failure.tool == "ptxas")
    quote_assembly(failure, stage.cwd);
  failure.count = 1;
  return failure;
}

} // namespace offloadkit

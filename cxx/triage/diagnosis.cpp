#include "triage/diagnosis.h"

#include "triage/names.h"
#include "triage/reader.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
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

/// The "file:line" that PTX's `.loc` and `.file` directives give to a line of it, or nothing.
std::string source_of(const llvm::MemoryBuffer &assembly, std::int64_t wanted) {
  llvm::StringMap<StringRef> files;
  llvm::SmallVector<StringRef> place;
  for (llvm::line_iterator line(assembly); !line.is_at_end(); ++line) {
    auto [directive, rest] = llvm::getToken(*line);
    if (directive == ".file")
      files[llvm::getToken(rest).first] = rest.split('"').second.split('"').first;
    // Only a function's closing brace stands at the start of a line.
    if (line.line_number() <= wanted && (directive == ".loc" || line->starts_with("}"))) {
      place.clear();
      llvm::SplitString(directive == ".loc" ? rest : "", place);
    }
  }
  if (place.size() < 2 || place[1] == "0" || !files.contains(place[0]))
    return "";
  return (files[place[0]] + ":" + place[1]).str();
}

void quote_assembly(Failure &failure, const StageOutcome &stage) {
  auto [file, number] = StringRef(failure.location).rsplit(':');
  auto kept = llvm::find_if(
      stage.inputs, [name = file_name(file)](StringRef input) { return file_name(input) == name; });
  bool temporary = kept != stage.inputs.end();
  llvm::SmallString<256> path(temporary ? StringRef(*kept) : file);
  llvm::sys::path::make_absolute(stage.cwd, path);
  std::int64_t wanted = 0;
  if (number.getAsInteger(10, wanted))
    return;
  auto assembly = llvm::MemoryBuffer::getFile(path);
  if (!assembly)
    return;
  auto as_text = [](const std::string &bytes) {
    return llvm::json::isUTF8(bytes) ? bytes : llvm::json::fixUTF8(bytes);
  };
  for (llvm::line_iterator line(**assembly); !line.is_at_end(); ++line)
    if (line.line_number() == wanted)
      failure.lines.push_back(as_text((number + " | " + line->trim().take_front(300)).str()));
  if (std::string source = source_of(**assembly, wanted); temporary || !source.empty())
    failure.location = as_text(source);
}

Failure without_output(FailureKind kind, const std::string &tool, const std::string &message) {
  FailureSet set;
  set.add({.kind = kind, .tool = tool, .message = message}, message);
  return set.failures.front();
}

Failure classify(const StageOutcome &stage, const std::string &tool) {
  if (stage.timed_out)
    return without_output(Timeout, tool, "Ran past its time limit");
  LogReader reader;
  reader.feed(stage.output);
  reader.finish_failed(tool, stage.signal ? strsignal(stage.signal) : "", stage.exit_code);
  const Failure &said =
      *llvm::min_element(reader.failures().failures,
                         [](const Failure &a, const Failure &b) { return rank(a) < rank(b); });
  if (stage.out_of_memory && (said.kind != OutOfMemory || stage.signal == SIGKILL))
    return without_output(OutOfMemory, tool,
                          stage.signal == SIGKILL ? "Killed for lack of memory"
                                                  : "Ran out of memory");
  // A log cannot tell who sent SIGKILL, but the engine has seen that memory was not the cause.
  if (stage.signal == SIGKILL)
    return without_output(Signal, tool, "Killed");
  return said;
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
    quote_assembly(failure, stage);
  failure.count = 1;
  return failure;
}

} // namespace offloadkit

#include "triage/collector.h"

#include "triage/lines.h"
#include "triage/names.h"
#include "triage/signature.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

namespace offloadkit {
namespace {

using enum FailureKind;
using llvm::StringRef;

constexpr std::size_t most_open = 32, most_lines = 12;
/// How many lines of other jobs may come between an error and its stack dump, or its driver.
constexpr std::size_t dump_distance = 24, driver_distance = 400;
/// Past this size each kind still has a few places, so that a flood cannot hide a crash.
constexpr std::size_t most_bytes = std::size_t{6} << 20U, places_for_each_kind = 20;

constexpr std::size_t string_overhead = 32;

bool ends_in_crash(FailureKind kind) {
  return llvm::is_contained({Assertion, Signal, FatalError, Verifier, OutOfMemory}, kind);
}

/// The C library's name for the signal that a text mentions, or else the text.
StringRef signal_in(StringRef text) {
  for (StringRef name :
       {"Segmentation fault", "Aborted", "Killed", "Bus error", "Illegal instruction"})
    if (text.contains(name))
      return name;
  if (text.starts_with("signal 9 "))
    return "Killed";
  return text.split(" (core dumped)").first;
}

void fill(std::string &field, const std::string &value) {
  if (field.empty())
    field = value;
}

} // namespace

void FailureSet::add(Failure failure, StringRef identity) {
  failure.symbol = source_name(failure.raw_symbol);
  if (StringRef pass = failure.pass;
      failure.stage.empty() && (pass.contains("AMDGPU") || pass.contains("NVPTX")))
    failure.stage = "device-codegen";
  // Without symbols for the pass itself, a backtrace names only what runs every pass.
  for (StringRef runner : {"PassManager", "PassModel", "PassAdaptor", "FunctionPass::run"})
    if (StringRef(failure.frame).contains(runner))
      failure.frame.clear();
  failure.signature = signature_of(failure, identity);
  Failure *known = nullptr;
  if (auto found = positions.find(failure.signature); found != positions.end())
    known = &failures[found->second];
  std::size_t &places = of_kind[static_cast<std::size_t>(failure.kind)];
  if (!known && bytes > most_bytes && places >= places_for_each_kind) {
    ++omitted;
    return;
  }
  auto keep = [&](std::string &text) {
    if (!llvm::json::isUTF8(text))
      text = llvm::json::fixUTF8(text);
    bytes += string_overhead + text.size();
  };
  auto details = {&Failure::tool,       &Failure::stage,    &Failure::pass,  &Failure::symbol,
                  &Failure::raw_symbol, &Failure::location, &Failure::frame, &Failure::message};
  if (known) {
    // A title or an excerpt often comes before the full report.
    ++known->count;
    for (auto detail : details)
      if ((known->*detail).empty() && !(failure.*detail).empty())
        keep(known->*detail = failure.*detail);
    return;
  }
  for (auto detail : details)
    keep(failure.*detail);
  llvm::for_each(failure.lines, keep);
  ++places;
  positions[failure.signature] = failures.size();
  failures.push_back(std::move(failure));
}

Collector::Open &Collector::start(Sighting line) {
  if (open.size() == most_open)
    close_oldest();
  explained = true;
  unexplained.reset();
  following = 0;
  return open.emplace_back(Open{std::move(line), now});
}

void Collector::merge(Open &entry, const Failure &line) {
  Failure &failure = entry.failure;
  entry.seen = now;
  following = 0;
  bool telling = line.frame.empty() || failure.frame.empty();
  fill(failure.tool, line.tool);
  if (failure.tool == line.tool || line.tool.empty())
    fill(failure.stage, line.stage);
  fill(failure.frame, line.frame);
  fill(failure.raw_symbol, line.raw_symbol);
  fill(failure.location, line.location);
  if (!line.pass.empty()) // Entries go from the outermost to the innermost.
    failure.pass = line.pass;
  if (telling && !line.lines.empty() && failure.lines.size() < most_lines &&
      !llvm::is_contained(failure.lines, line.lines.back()))
    failure.lines.push_back(line.lines.back());
}

void Collector::error(Sighting line) {
  // lld prints a fatal error again after its stack dump.
  if (!open.empty()) {
    Open &last = open.back();
    if (last.failure.kind == FatalError && last.has_dump && !last.echoed && !last.dead &&
        !last.blamed && last.identity == line.identity) {
      last.echoed = true;
      return;
    }
  }
  FailureKind kind = start(std::move(line)).failure.kind;
  following = llvm::is_contained({Other, Runtime, UnsupportedFeature, SourceError}, kind) ? 3 : 0;
}

void Collector::hint(Sighting line) {
  if (!unexplained || unexplained->failure.kind == Other)
    unexplained = std::move(line);
}

void Collector::dump(Sighting line, bool opens) {
  auto fits = [&](const Open &entry) {
    const std::string &tool = line.failure.tool;
    return ends_in_crash(entry.failure.kind) && !entry.dead && !entry.blamed &&
           now - entry.seen <= dump_distance &&
           (tool.empty() || entry.failure.tool.empty() || entry.failure.tool == tool);
  };
  Open *owner = nullptr;

  for (Open &entry : open) {
    // Reports open in the order of their errors. Later entries go on with the latest report.

    if (fits(entry) && (opens ? !entry.has_dump && !owner : !owner || entry.seen >= owner->seen))
      owner = &entry;
  }
  if (!owner && opens && !open.empty() && open.back().echoed && fits(open.back())) {
    open.back().echoed = false; // It was no echo, but the same error in another job.
    owner = &start(
        {{.kind = FatalError, .message = open.back().failure.message}, open.back().identity});
  }
  if (!owner)
    owner = &start({{.kind = Signal, .message = "Crashed"}});
  owner->has_dump |= !opens;
  if (opens)
    line.failure.lines.clear();
  merge(*owner, line.failure);
}

void Collector::detail(const Sighting &line) {
  Open *latest = nullptr;
  for (Open &entry : open)
    if (!latest || entry.seen >= latest->seen)
      latest = &entry;
  if (latest && now - latest->seen <= dump_distance && !latest->dead && !latest->blamed)
    merge(*latest, line.failure);
}

void Collector::death(const Sighting &line) {
  StringRef cause = signal_in(line.failure.message);
  // After a plain error "llvm-foreach:" names no signal, and unrelated text may have been joined to
  // it.
  if (line.failure.tool.empty() && (cause.empty() || cause.size() > 40 || !llvm::isUpper(cause[0])))
    return;
  // When one program of a build gets SIGKILL, it is nearly always from the out-of-memory killer.
  bool killed = cause == "Killed";
  auto dying = llvm::find_if(llvm::reverse(open), [&](const Open &entry) {
    FailureKind kind = entry.failure.kind;
    if (killed || entry.dead)
      return false;
    // These abort themselves. With interleaved jobs, another job's driver may have spoken first.
    if (cause == "Aborted" && ends_in_crash(kind))
      return true;
    bool near = now - entry.seen <= dump_distance / 4;
    return !entry.blamed &&
           (entry.has_dump || kind == Signal ||
            (near && llvm::is_contained({Runtime, MissingImage, UnsupportedFeature, Other}, kind)));
  });
  Open *entry = dying == open.rend() ? &start({{.kind = killed ? OutOfMemory : Signal}}) : &*dying;
  if (entry->identity.empty())
    entry->identity = entry->failure.message = cause.str();
  entry->dead = true;
  merge(*entry, line.failure);
}

void Collector::blame(Sighting line) {
  const std::string &tool = line.failure.tool;
  bool understood = false;
  const Open *later = nullptr;
  for (Open &entry : llvm::reverse(open)) {
    const Failure &failure = entry.failure;
    // A driver may blame the program that ran the one that failed, such as a wrapper's clang.
    understood |= tool.empty() || failure.tool == tool ||
                  now - entry.seen <= (tool == "clang" ? 2
                                       : entry.blamed  ? 0
                                                       : 1);
    if (entry.blamed || (!tool.empty() && !failure.tool.empty() && failure.tool != tool)) {
      if (entry.blamed && failure.tool == tool)
        entry.seen = now;
      continue;
    }
    // llvm-foreach goes on after a crash, so the driver blames only the last program that failed.
    bool crashed_earlier = later && failure.tool.empty() && later->failure.kind != failure.kind;
    bool of_another_job = failure.kind == SourceError && tool != "clang" && tool != "ocloc";
    if (!crashed_earlier && !of_another_job) {
      merge(entry, line.failure);
      understood = true;
      later = &entry;
    }
    entry.blamed = !crashed_earlier || entry.dead;
  }
  if (!understood)
    start(std::move(line)).blamed = true;
}

void Collector::job(Sighting line) {
  end_job();
  unexplained = std::move(line);
}

void Collector::verdict(Sighting line) {
  if (unexplained) {
    // A job's output ends with what went wrong, and starts with its command.
    auto &lines = unexplained->failure.lines;
    lines.resize(std::min(lines.size(), most_lines / 2));
    for (const std::string &last : line.failure.lines)
      if (!llvm::is_contained(lines, last))
        lines.push_back(last);
  } else if (!explained) {
    start(std::move(line)).blamed = true;
  }
}

void Collector::unknown(StringRef line) {
  if (unexplained) {
    auto &lines = unexplained->failure.lines;
    if (lines.size() < most_lines)
      lines.push_back(line.str());
  }
  if (following == 0 || open.empty() || now - open.back().seen > 3)
    return;
  --following;
  Open &last = open.back();
  if (last.failure.kind == SourceError && !is_quoted_source(line))
    return;
  last.failure.lines.push_back(line.str());
  // CMake and llvm-spirv go on after a colon.
  if (StringRef(last.failure.message).ends_with(":")) {
    last.failure.message += ' ' + line.str();
    last.identity += line;
  }
}

void Collector::advance() {
  ++now;
  while (!open.empty() && now - open.front().seen > driver_distance)
    close_oldest();
}

void Collector::close_oldest() {
  closed.add(std::move(open.front().failure), open.front().identity);
  open.pop_front();
}

void Collector::end_job() {
  if (unexplained)
    start(std::move(*unexplained));
  while (!open.empty())
    close_oldest();
}

void Collector::finish() {
  end_job();
  explained = false;
}

} // namespace offloadkit

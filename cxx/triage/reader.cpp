#include "triage/reader.h"

#include "triage/names.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>

namespace offloadkit {
namespace {

using enum FailureKind;
using llvm::StringRef;

// Nearly every line is noise, and is dismissed by looking up four bytes at every third position.
// That finds any anchor of six bytes or more. Shapes without one match only near a known line.
constexpr std::size_t gram = 4, stride = 3, hash_bits = 14, lines_of_attention = 8;
constexpr std::size_t longest_shown = 300, longest_field = 1024, longest_symbol = 4096;

std::size_t hash_at(const char *bytes) {
  return (llvm::support::endian::read32le(bytes) * 0x9E3779B1U) >> (32 - hash_bits);
}

std::string cut(StringRef text, std::size_t most) {
  return text.size() <= most ? text.str() : text.take_front(most).str() + "...";
}

/// Copies into `sighting` the fields that a match has.
void take_fields(const Fields &fields, StringRef default_tool, Sighting &sighting) {
  Failure &failure = sighting.failure;
  StringRef program = fields.tool.empty() ? default_tool : fields.tool.take_back(longest_shown);
  if (!fields.tool.empty() || (failure.tool.empty() && !program.empty())) {
    failure.tool = tool_name(program);
    failure.stage = stage_of(program);
  }
  if (StringRef symbol = unquoted_symbol(fields.symbol); !symbol.empty())
    failure.raw_symbol = symbol.take_front(longest_symbol);
  if (!fields.location.empty() && !fields.location.starts_with("<unknown")) {
    auto [file, line] = fields.location.take_back(longest_field).split(", line ");
    failure.location = line.empty() ? file.str() : file.str() + ':' + line.str();
  }
  if (!fields.pass.empty())
    failure.pass = pass_name(fields.pass).take_front(longest_shown);
  if (!fields.frame.empty())
    failure.frame = cut(frame_name(fields.frame), longest_shown);
  if (!fields.message.empty())
    sighting.identity = failure.message = cut(fields.message, longest_field);
  else
    sighting.identity = cut(llvm::join(fields.identity, " "), longest_field);
}

/// Whether the verifier printed this line to show a value, and not to say what is wrong with it.
bool is_ir(StringRef line) {
  static constexpr llvm::StringLiteral starts[] = {
      "%",        "@",       "ptr ",    "void ",        "label ", "call ",   "tail ",
      "store ",   "ret ",    "br ",     "#dbg_",        "float ", "double ", "define ",
      "declare ", "invoke ", "switch ", "in function ", "<",      "{"};
  return (line.size() > 1 && (line[0] == '!' || line[0] == 'i') && llvm::isDigit(line[1])) ||
         llvm::any_of(starts, [&](StringRef start) { return line.starts_with(start); });
}

StringRef function_in(StringRef ir) {
  if (ir.consume_front("in function "))
    return ir;
  if (ir.contains("!DISubprogram(name: \""))
    return ir.split('"').second.split('"').first;
  return ir.starts_with("ptr @") ? ir.drop_front(4) : "";
}

/// Whether a line tells how a build proceeds, which is no reason for a failure after it.
bool is_progress(StringRef line) {
  static constexpr llvm::StringLiteral starts[] = {
      "Building ", "Linking ", "Built ", "Generating ", "make", "$ ", "cd ", "...", "&& "};
  return line.contains(" -o ") ||
         llvm::any_of(starts, [&](StringRef start) { return line.starts_with(start); });
}

} // namespace

LogReader::LogReader() : has_anchors(1U << hash_bits) {
  for (const MessagePattern &pattern : message_patterns())
    message_shapes.emplace_back(pattern.shape);
  for (const LinePattern &pattern : line_patterns()) {
    StringRef anchor = line_shapes.emplace_back(pattern.shape).anchor();
    std::size_t row = line_shapes.size() - 1;
    unanchored.set(row, anchor.size() < gram + stride - 1);
    for (std::size_t offset = 0; offset < stride && !unanchored[row]; ++offset) {
      std::size_t hash = hash_at(anchor.data() + offset);
      anchors[hash].push_back({anchor, offset, row});
      has_anchors[hash] = true;
    }
  }
}

void LogReader::feed(StringRef chunk) {
  splitter.feed(chunk, [this](StringRef line) { read_line(line); });
}

void LogReader::finish() {
  splitter.finish([this](StringRef line) { read_line(line); });
  collector.finish();
  remembered = attention = 0;
}

void LogReader::finish_failed(StringRef tool, StringRef death, int exit_code) {
  feed("\n");
  if (!death.empty())
    collector.death({{.message = death.str()}});
  std::string message = tool.str() + " failed with exit code " + std::to_string(exit_code);
  Sighting blame{{.tool = tool.str(), .message = message}};
  explain_from_history(blame, LineRole::Blame);
  collector.blame(std::move(blame));
  finish();
}

LogReader::Rows LogReader::anchored_in(StringRef line) const {
  Rows rows;
  for (std::size_t at = 0; at + gram <= line.size(); at += stride) {
    std::size_t hash = hash_at(line.data() + at);
    if (has_anchors[hash]) [[unlikely]]
      for (const auto &[text, offset, row] : anchors.at(hash))
        if (at >= offset && line.substr(at - offset).starts_with(text))
          rows.set(row);
  }
  return rows;
}

void LogReader::read_line(StringRef line) {
  collector.advance();
  std::string plain;
  if (line.contains('\x1b'))
    line = plain = without_colours(line);
  // A no-break space, which starts with this byte, may hide an anchor.
  if (attention == 0 && anchored_in(line).none() && !line.contains('\xC2'))
    return remember(line);
  attention -= attention > 0;

  std::string text = bare(line);
  if (text.empty() || is_heading(text))
    return;
  if (is_quoted_source(text))
    return collector.unknown(cut(text, longest_shown));
  auto pieces = unfold(text);
  if (pieces.size() == 2 && is_prose(pieces[0]) && !match(pieces[0]).first && !is_ir(pieces[1]))
    return remember(text);
  for (StringRef piece : pieces)
    read_message(piece);
}

std::pair<const LinePattern *, Fields> LogReader::match(StringRef text) const {
  Rows rows = anchored_in(text) | unanchored;
  for (std::size_t row = 0; row < line_shapes.size(); ++row)
    if (auto fields = rows[row] ? line_shapes[row].match(text) : std::nullopt)
      return {&line_patterns()[row], std::move(*fields)};
  return {};
}

void LogReader::read_message(StringRef text) {
  auto [pattern, fields] = match(text);
  if (!pattern) {
    if (text != "llvm-foreach:") {
      collector.unknown(cut(text, longest_shown));
      remember(text);
    }
    return;
  }
  Sighting line{{.kind = pattern->kind,
                 .message = cut(text, longest_field),
                 .lines = {cut(text, longest_shown)}}};
  take_fields(fields, pattern->tool, line);
  if (pattern->role == LineRole::Error && pattern->kind != Assertion && !fields.message.empty())
    refine(line);
  if (pattern->kind == Assertion && !fields.message.empty())
    line.failure.message = "Assertion `" + StringRef(line.identity).trim("`'").str() + "' failed";
  // Of a crash report, only the lines that name something are worth showing.
  if (text.starts_with("Stack dump") ||
      (pattern->shape.contains("{frame}") && line.failure.frame.empty()))
    line.failure.lines.clear();
  explain_from_history(line, pattern->role);
  if (pattern->role != LineRole::Detail) {
    attention = lines_of_attention;
    remembered = 0;
  } else if (attention > 0) {
    attention = lines_of_attention;
  }

  switch (pattern->role) {
  case LineRole::Error:
    return collector.error(std::move(line));
  case LineRole::Hint:
    return collector.hint(std::move(line));
  case LineRole::Warning:
    return unsound.add(std::move(line.failure), line.identity);
  case LineRole::Banner:
  case LineRole::Dump:
    return collector.dump(std::move(line), pattern->role == LineRole::Banner);
  case LineRole::Detail:

    return collector.detail(line);
  case LineRole::Death:
    return collector.death(line);
  case LineRole::Blame:
    return collector.blame(std::move(line));
  case LineRole::Job:
    line.failure.message += " failed";
    return collector.job(std::move(line));
  case LineRole::Verdict:
    return collector.verdict(std::move(line));
  case LineRole::Ignored:
    return;
  }
}

void LogReader::refine(Sighting &sighting) const {
  // Wrappings come first in the table, so one pass unwraps a message and classifies it.
  std::string message = sighting.failure.message;
  for (auto [shape, pattern] : llvm::zip(message_shapes, message_patterns())) {
    auto fields = shape.match(message);
    if (!fields)
      continue;
    take_fields(*fields, pattern.tool, sighting);
    if (pattern.kind) {
      sighting.failure.kind = *pattern.kind;
      return;
    }
    message = sighting.failure.message;
  }
}

void LogReader::explain_from_history(Sighting &sighting, LineRole role) const {
  Failure &failure = sighting.failure;
  auto explain = [&](const std::string &reason) { sighting.identity = failure.message = reason; };
  auto show = [&](llvm::ArrayRef<std::string> earlier) {
    for (const std::string &line : earlier)
      failure.lines.insert(failure.lines.begin(), cut(line, longest_shown));
  };
  if (role == LineRole::Blame || role == LineRole::Verdict) {
    // If no known error came before, the program's last words are all there is.
    auto earlier = recall(4);
    show(earlier);
    if (role == LineRole::Blame)
      sighting.identity = failure.tool;
    if (failure.kind == Other && !earlier.empty() && !is_progress(earlier[0]))
      explain(earlier[0]);
  } else if (StringRef(failure.message).starts_with("UNREACHABLE executed")) {
    // llvm_unreachable prints its reason on the line before.
    auto earlier = recall(1);
    if (!earlier.empty() && !is_progress(earlier[0])) {
      show(earlier);
      explain("Unreachable code: " + earlier[0]);
    }
  } else if (role == LineRole::Error && failure.kind == Verifier) {
    // The verifier prints its complaint, then the values, and only then does the tool give up.
    auto earlier = recall(history.size());
    auto complaint = llvm::find_if_not(earlier, is_ir);
    if (complaint == earlier.end() || (complaint == earlier.begin() && !complaint->ends_with("!")))
      return;
    explain(*complaint);
    for (const std::string &ir : llvm::make_range(earlier.begin(), complaint))
      if (failure.raw_symbol.empty())
        failure.raw_symbol = unquoted_symbol(function_in(ir));
    show(llvm::ArrayRef(earlier).take_front(complaint - earlier.begin() + 1).take_back(4));
  }
}

void LogReader::remember(StringRef line) {
  history[remembered++ % history.size()] = line.take_front(2 * longest_shown);
}

std::vector<std::string> LogReader::recall(std::size_t most) const {
  std::vector<std::string> lines;
  for (std::size_t age = 1; age <= std::min(remembered, history.size()) && lines.size() < most;
       ++age)
    if (std::string line = bare(history[(remembered - age) % history.size()]); !line.empty())
      lines.push_back(std::move(line));
  return lines;
}

} // namespace offloadkit

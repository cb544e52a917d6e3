#include "triage/lines.h"

#include "triage/shape.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace offloadkit {
namespace {

using llvm::StringLiteral;
using llvm::StringRef;

template <std::size_t N> bool starts_with_any(StringRef text, const StringLiteral (&starts)[N]) {
  return !text.empty() && llvm::any_of(starts, [&](StringRef start) {
    return start[0] == text[0] && text.starts_with(start);
  });
}

/// Drops `form` from the front of `text`. In it, 9 stands for a run of digits.
bool consume_form(StringRef &text, StringRef form) {
  StringRef rest = text;
  for (char expected : form) {
    if (rest.empty() || (expected == '9' ? !llvm::isDigit(rest[0]) : rest[0] != expected))
      return false;
    rest = expected == '9' ? rest.drop_while(llvm::isDigit) : rest.drop_front();
  }
  text = rest;
  return true;
}

bool has_form(StringRef text, StringRef form) { return consume_form(text, form); }

bool consume_prefix(StringRef &line) {
  static constexpr StringLiteral prefixes[] = {
      "\xEF\xBB\xBF", // a byte order mark
      "# |",
      "##[error]",
      "::error::", // lit, GitHub Actions
      "#9 9.9 ",
      "9: ",
      "9>",
      "E ", // Docker, CTest, MSBuild, pytest
      ">",
      "|",
      "`",
      "- ",
      "* ",
      "9. ",
      ":", // Markdown; a stack dump is numbered like a list
      "9-9-9 ",
  };
  if (has_form(line, "9-9-9T9:9") || has_form(line, "9:9:9.9") || has_form(line, "9:9:9 ")) {
    line = line.split(' ').second;
    line.consume_front("| ");
    return true;
  }
  if (line.starts_with("# error: command "))
    return line.consume_front("# ");
  if (line.starts_with("[") && line.take_front(64).contains(']')) {
    line = line.split(']').second;
    return true;
  }
  return llvm::any_of(prefixes, [&](StringRef prefix) { return consume_form(line, prefix); });
}

/// Whether a message starts here even if it is glued to the output of another job.
bool starts_unmistakably(StringRef text) {
  static constexpr StringLiteral starts[] = {
      "LLVM ERROR: ", "PLEASE submit a bug", "Stack dump",    "ptxas fatal",
      "ptxas error",  "nvlink fatal",        "llvm-foreach:", "nvlink error",
  };
  return starts_with_any(text, starts);
}

/// Whether a message starts at this word. `follows` says that `before` already holds another.
bool starts_at_word(StringRef text, StringRef before, bool follows) {
  static constexpr StringLiteral starts[] = {"fatal error: error in backend",
                                             "error: in kernel '",
                                             "error: backend compiler",
                                             "Build failed with error",
                                             "Command was: ",
                                             "UNREACHABLE executed",
                                             "====ERROR: ",
                                             "terminate called ",
                                             "what(): ",
                                             "Invalid option (arg",
                                             "ptxas /",
                                             ">>> ",
                                             "make: ***",
                                             "ninja: build stopped",
                                             "In function: ",
                                             "fatbinary fatal",
                                             "Error: Cannot get HW",
                                             "READ of size ",
                                             "WRITE of size ",
                                             "JIT session error: ",
                                             "Failed to build: ",
                                             "InvalidFunctionCall: "};
  static constexpr StringLiteral forms[] = {
      "9. Running pass ", "9. Program arguments: ", "#9 0x", "#0 ", "!9 = ", "make[9]: ",
      "==9==ERROR: "};
  if (starts_with_any(text, starts) ||
      llvm::any_of(forms, [&](StringRef form) { return has_form(text, form); }))
    return true;
  auto [word, rest] = text.split(' ');
  if (!word.consume_back(":"))
    return false;
  // After a colon a diagnostic goes on, as in "opt: a.ll: error: ...".
  if (rest.starts_with("error: ") || rest.starts_with("fatal error: "))
    return (!before.ends_with(": ") || before.ends_with("llvm-foreach: ")) &&
           (is_program(word) || (follows && is_location(word)));
  // An assertion: "program: file:line: function: Assertion".
  StringRef next = rest.split(' ').first;
  return is_program(word) && !word.ends_with("error") && next.consume_back(":") &&
         is_location(next) && rest.take_front(2048).contains(": Assertion ");
}

/// The positions at which messages start, beyond the first byte.
llvm::SmallVector<std::size_t, 4> message_starts(StringRef line) {
  llvm::SmallVector<std::size_t, 4> starts;
  std::size_t first_error = std::string_view(line).find("error: ");
  for (std::size_t at = 1; at < line.size(); ++at) {
    StringRef rest = line.drop_front(at), before = line.take_front(at);
    if (before.back() != ' ') {
      if (llvm::is_contained({'L', 'P', 'S', 'p', 'l', 'n'}, rest[0]) &&
          starts_unmistakably(rest) && !StringRef("`'\"/").contains(before.back()))
        starts.push_back(at);
      continue;
    }
    if (starts_unmistakably(rest) ||
        starts_at_word(rest, before, !starts.empty() || first_error < at))
      starts.push_back(at);
  }
  return starts;
}

} // namespace

void LineSplitter::feed(StringRef chunk, Sink sink) {
  while (!chunk.empty()) {
    std::size_t end = chunk.find('\n');
    StringRef line = chunk.take_front(end);
    for (std::size_t at = line.find('\r'); at != StringRef::npos; at = line.find('\r')) {
      add(line.take_front(at), true, sink);
      line = line.drop_front(at + 1);
    }
    add(line, end != StringRef::npos, sink);
    chunk = end == StringRef::npos ? "" : chunk.drop_front(end + 1);
  }
}

void LineSplitter::finish(Sink sink) { add("", true, sink); }

void LineSplitter::add(StringRef text, bool ends_line, Sink sink) {
  while (partial.size() + text.size() > longest) {
    std::size_t room = longest - partial.size();
    partial += text.take_front(room);
    text = text.drop_front(room);
    // The last message may be incomplete, so it is carried over into the next part.
    constexpr std::size_t searched = 2048, carried = 512;
    auto starts = message_starts(StringRef(partial).take_back(searched));
    std::size_t cut = starts.empty() ? longest - carried : longest - searched + starts.back();
    sink(StringRef(partial).take_front(cut));
    partial.erase(0, cut);
  }
  if (!ends_line || !partial.empty())
    text = partial += text;
  if (ends_line) {
    if (!text.empty())
      sink(text);
    partial.clear();
  }
}

std::string without_colours(StringRef line) {
  std::string plain;
  plain.reserve(line.size());
  while (!line.empty()) {
    auto [text, rest] = line.split('\x1b');
    plain += text;
    if (rest.consume_front("]")) // a hyperlink or a title, up to BEL or ESC
      line = rest.drop_until([](char c) { return c == '\a' || c == '\x1b'; });
    else if (rest.consume_front("["))
      line = rest.drop_while([](char c) { return c >= ' ' && c < '@'; }).substr(1);
    else
      line = rest.substr(rest.starts_with("(") ? 2 : 1);
  }
  return plain;
}

std::string bare(StringRef line) {
  // `gh run view --log` writes "job<TAB>step<TAB>time".
  StringRef third = line.split('\t').second.split('\t').second;
  third.consume_front("\xEF\xBB\xBF");
  if (has_form(third, "9-9-9T9"))
    line = third;

  std::string spaced(line.size(), ' ');
  std::size_t size = 0;
  bool after_space = true;
  for (std::size_t at = 0; at < line.size(); ++at) {
    bool no_break_space = line[at] == '\xC2' && line.substr(at + 1).starts_with("\xA0");
    at += no_break_space;
    bool space = no_break_space || static_cast<unsigned char>(line[at]) <= ' ';
    spaced[size] = space ? ' ' : line[at];
    size += !(space && after_space);
    after_space = space;
  }
  StringRef text = StringRef(spaced).take_front(size).rtrim(' ');
  StringRef whole = text;
  while (consume_prefix(text))
    text = text.ltrim(' ');
  if (whole.drop_back(text.size()).ends_with("`"))
    text = text.rtrim('`');
  return text.str();
}

bool is_heading(StringRef line) {
  return line.starts_with("// ") || (line.starts_with("#") && line.ltrim('#').starts_with(" "));
}

bool is_quoted_source(StringRef line) { return has_form(line, "9 | "); }

llvm::SmallVector<StringRef, 4> unfold(StringRef line) {
  auto starts = message_starts(line);
  starts.push_back(line.size());
  llvm::SmallVector<StringRef, 4> pieces;
  std::size_t from = 0;
  for (std::size_t to : starts) {
    StringRef piece = line.slice(from, to).rtrim(' ');
    if (from != 0 && !piece.consume_front(">>> "))
      consume_form(piece, "9. ");
    pieces.push_back(piece);
    from = to;
  }
  return pieces;
}

} // namespace offloadkit

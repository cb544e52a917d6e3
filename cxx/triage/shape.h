// A shape is the text of a message with fields in braces: "{tool}: error: {message}".
//
// It matches from the start of a text. A field ends where the literal after it first occurs, and
// nothing is tried twice, so matching takes linear time. A final field takes the rest of the text;
// after a final literal anything may follow.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

namespace offloadkit {

/// The fields of a match. They point into the matched text.
struct Fields {
  llvm::StringRef tool; ///< {tool}: a program's name or path.
  llvm::StringRef
      location; ///< {location}: a file and a line. {last_location}: text that ends in one.
  llvm::StringRef symbol;  ///< {symbol}
  llvm::StringRef pass;    ///< {pass}
  llvm::StringRef frame;   ///< {frame}: a function of a backtrace.
  llvm::StringRef message; ///< {message}
  /// The parts that tell one fault from another: literals, {tool}, {word} and {key}. The others,
  /// with {}, {number} and {prefix} (anything but prose), vary between runs of one fault.
  llvm::SmallVector<llvm::StringRef, 8> identity;
};

class Shape {
public:
  /// `text` must outlive the shape.
  explicit Shape(llvm::StringRef text);

  [[nodiscard]] std::optional<Fields> match(llvm::StringRef text) const;

  /// The longest text that every match holds, however its spaces were padded.
  [[nodiscard]] llvm::StringRef anchor() const;

private:
  struct Part {
    llvm::StringRef field, literal;
  };
  llvm::StringRef start;
  std::vector<Part> parts;
};

/// Whether `text` is "file:line", "file:line:column" or "file(line)".
bool is_location(llvm::StringRef text);

/// Whether `text` could be the name or path of a program.
bool is_program(llvm::StringRef text);

/// Whether `text`, which stands before a message on its line, is a sentence that quotes it.
bool is_prose(llvm::StringRef text);

} // namespace offloadkit

#include "triage/signature.h"

#include "triage/names.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

namespace offloadkit {
namespace {

using llvm::StringRef;

bool is_word_character(char c) {
  return llvm::isAlnum(c) || !llvm::isASCII(c) || StringRef("_-+./\\~").contains(c);
}

/// Whether a file's name has the random part that drivers and mkstemp give it: "a-3fa9c1.o".
bool is_temporary(StringRef name) {
  if (name.starts_with("tmpxft_") || (name.starts_with("cc") && name.find('.') == 8))
    return true;
  StringRef random = name.rsplit('-').second.split('.').first;
  return random.size() >= 6 && name.contains('.') && llvm::all_of(random, llvm::isHexDigit);
}

/// `text` without folders, temporary names, addresses and line numbers. Short numbers, such as
/// error codes, stay if `keep_numbers`.
std::string stable(StringRef text, bool keep_numbers) {
  std::string result;
  while (!text.empty()) {
    StringRef word = text.take_while(is_word_character);
    if (word.empty()) {
      // GCC's quotes depend on the locale, and the spaces on how the log was pasted.
      if (!StringRef(" '`\"").contains(text[0]))
        result += text[0];
      text = text.drop_front();
      continue;
    }
    text = text.drop_front(word.size());
    word = word.rtrim('.');
    word.consume_front("\xE2\x80\x98");
    word.consume_back("\xE2\x80\x99");
    bool temporary = word.starts_with("/tmp/") && !word.contains('.');
    word = file_name(word);
    bool number = !word.empty() && word.ltrim("0123456789.").empty();
    bool is_code = keep_numbers && word.size() < 5 && !word.contains('.') &&
                   !StringRef(result).ends_with("line");
    if (temporary || is_temporary(word) || word.starts_with("0x") || (number && !is_code))
      result += '#';
    else
      result += word;
    while (word.contains('.') && text.size() > 1 && text[0] == ':' && llvm::isDigit(text[1]))
      text = text.drop_front().drop_while(llvm::isDigit);
  }
  return result;
}

} // namespace

std::string signature_of(const Failure &failure, StringRef identity) {
  StringRef path = file_name(failure.location);
  std::string file = stable(path.take_front(path.find_first_of(":(")), true);
  std::string site = failure.pass + '\n' + failure.frame;
  bool has_site = site.size() > 1;

  // The pass and the tool count only where the message is not enough: drivers and excerpts differ
  // in whether they show them.
  std::string key;
  switch (failure.kind) {
  case FailureKind::Assertion:
    // An assertion in a header, such as that of a cast, guards many unrelated callers.
    key = stable(identity, true) + file + (StringRef(file).ends_with(".h") ? site : "");
    break;
  case FailureKind::Signal:
    key = has_site ? site : failure.tool + stable(identity, false);
    break;
  case FailureKind::UndefinedSymbol:
    key = failure.tool + '\n' + (failure.symbol.empty() ? stable(identity, false) : failure.symbol);
    break;
  case FailureKind::OutOfMemory:
  case FailureKind::Timeout:
    key = failure.tool;
    break;
  case FailureKind::SourceError:
  case FailureKind::Other:
    key = stable(identity, true) + file;
    break;
  case FailureKind::Runtime:
    key = stable(identity, true) + failure.symbol + failure.frame + file;
    break;

  default:
    key = stable(identity, false);
  }
  std::uint64_t hash = llvm::xxh3_64bits(kind_name(failure.kind).str() + '\n' + key);
  return llvm::utohexstr(hash >> 16U, /*LowerCase=*/true, /*Width=*/12);
}

} // namespace offloadkit

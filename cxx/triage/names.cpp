#include "triage/names.h"

#include "plan/unit_id.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Demangle/ItaniumDemangle.h>

#include <cstdlib>

namespace offloadkit {
namespace {

using llvm::StringLiteral;
using llvm::StringRef;

struct Program {
  StringLiteral spelling, tool, stage;
};

constexpr Program programs[] = {
    {"clang++", "clang", ""},
    {"clang-cl", "clang", ""},
    {"clang frontend", "clang", ""},
    {"dpclang++", "clang", ""},
    {"dpcpp", "clang", ""},
    {"icpx", "clang", ""},
    {"icx", "clang", ""},
    {"llvm-link", "llvm-link", "device-link"},
    {"sycl-link", "llvm-link", "device-link"},
    {"nvlink", "nvlink", "device-link"},
    {"sycl-post-link", "sycl-post-link", "post-link"},
    {"amdgcn-link", "lld", "device-codegen"},
    {"ld.lld", "lld", ""},
    {"gen compiler", "ocloc", "device-assemble"},
    {"gen-compiler", "ocloc", "device-assemble"},
    {"ocloc", "ocloc", "device-assemble"},
    {"x86_64 compiler", "opencl-aot", "device-assemble"},
    {"opencl-aot", "opencl-aot", "device-assemble"},
    {"ptxas", "ptxas", "device-assemble"},
    {"ld", "ld", "host-link"},
    {"ld.bfd", "ld", "host-link"},
    {"ld.gold", "ld", "host-link"},
    {"linker", "", ""}, // any of ld, lld and clang-linker-wrapper
};

StringRef plain_name(StringRef program) {
  StringRef name = file_name(program);
  name.consume_back_insensitive(".exe");
  if (StringRef stem = name.rtrim("0123456789."); stem.consume_back("-"))
    name = stem;
  for (StringRef system : {"-linux-gnu-", "-linux-"})
    if (name.contains(system))
      name = name.split(system).second;
  return name;
}

const Program *find_program(StringRef name) {
  const auto *row = llvm::find_if(programs, [&](const Program &p) { return p.spelling == name; });
  return row == std::end(programs) ? nullptr : row;
}

constexpr std::size_t longest_symbol = 4096;

/// Substitutions let a short mangled name stand for an exponentially long one.
class BoundedBuffer : public llvm::itanium_demangle::OutputBuffer {
public:
  void printLeft(const llvm::itanium_demangle::Node &node) override {
    if (has_room())
      OutputBuffer::printLeft(node);
  }
  void printRight(const llvm::itanium_demangle::Node &node) override {
    if (has_room())
      OutputBuffer::printRight(node);
  }

private:
  bool has_room() {
    return getCurrentPosition() < longest_symbol && ++visits < 16 * longest_symbol;
  }
  std::size_t visits = 0;
};

std::string demangled(StringRef symbol) {
  std::string text = symbol.take_front(longest_symbol).str();
  llvm::ItaniumPartialDemangler demangler;
  if (!symbol.starts_with("_Z") || demangler.partialDemangle(text.c_str()))
    return text;
  BoundedBuffer buffer;
  std::unique_ptr<char, void (*)(void *)> name(
      demangler.finishDemangle(static_cast<llvm::itanium_demangle::OutputBuffer *>(&buffer)),
      std::free);
  return StringRef(name.get()).take_front(longest_symbol).str();
}

/// A class that is declared in a function, without that function. A lambda has no other name.
StringRef local_name(StringRef type) {
  StringRef local = type;
  local.consume_front("main::");
  int depth = 0;
  for (auto [position, letter] : llvm::enumerate(type)) {
    depth += StringRef("<(").contains(letter) - StringRef(">)").contains(letter);
    StringRef rest = type.drop_front(position + 1);
    rest.consume_front(" const");
    if (letter == ')' && depth == 0 && rest.consume_front("::"))
      local = rest;
  }
  return !local.empty() && (llvm::isAlpha(local[0]) || local[0] == '_') ? local : type;
}

/// Nobody writes the inline namespace that holds SYCL's version.
std::string without_versions(StringRef name) {
  llvm::SmallVector<StringRef> parts;
  name.split(parts, "sycl::_V1::");
  return llvm::join(parts, "sycl::");
}

} // namespace

StringRef file_name(StringRef path) { return path.substr(path.find_last_of("/\\") + 1); }

std::string tool_name(StringRef program) {
  StringRef name = plain_name(program);
  const Program *row = find_program(name);
  return (row ? StringRef(row->tool) : name).str();
}

StringRef stage_of(StringRef program) {
  const Program *row = find_program(plain_name(program));
  return row ? StringRef(row->stage) : "";
}

StringRef pass_name(StringRef pass) {
  return pass.contains(' ') ? pass : pass.take_front(pass.find_first_of("<("));
}

StringRef unquoted_symbol(StringRef symbol) { return symbol.trim("@\"'`, "); }

std::string source_name(StringRef symbol) {
  symbol = without_unit_id(unquoted_symbol(symbol));
  if (symbol.starts_with("_ZTS"))
    symbol.consume_back("_with_offset");
  std::string text = demangled(symbol);
  StringRef name = text;
  bool is_kernel = name.consume_front("typeinfo name for ");
  auto [space, wrapped] = name.split("::detail::__pf_kernel_wrapper<");
  if (!space.contains('<') && wrapped.consume_back(">"))
    name = wrapped.rtrim();
  return without_versions(is_kernel ? local_name(name) : name);
}

std::string frame_name(StringRef frame) {
  static constexpr StringLiteral machinery[] = {
      "llvm::sys::",      "SignalHandler",    "CrashRecovery",   "report_fatal_error",
      "llvm_unreachable", "LLVMErrorHandler", "_nl_load_domain", "pthread_kill",
      "llvm::cast",       "llvm::isa",        "llvm::dyn_cast",  "llvm::CastInfo"};
  static constexpr StringLiteral c_library[] = {"raise",     "gsignal", "abort", "killpg",
                                                "_sigtramp", "main",    "_start"};
  frame.consume_front("in ");
  std::string text = demangled(frame.starts_with("_Z") ? frame.split(' ').first : frame);
  StringRef name = text;
  name.consume_front("void ");
  name.consume_front("(anonymous namespace)::");
  name = name.take_front(name.find_first_of("(<")).split(" /").first.split(" + ").first.trim();
  if (name.empty() || !(llvm::isAlpha(name[0]) || name[0] == '_') || name.starts_with("__") ||
      name.contains('.') || llvm::is_contained(c_library, name) ||
      llvm::any_of(machinery, [&](StringRef part) { return name.contains(part); }))
    return "";
  return name.str();
}

} // namespace offloadkit

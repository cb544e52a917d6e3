#include "image/module.h"

#include "image/image.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>

using namespace llvm;

namespace offloadkit {
namespace {

// No option stops LLVM from rewriting the annotations, so they are loaded under another name. It is
// of the same length, which keeps the columns in a syntax error right.
constexpr StringLiteral annotations = "nvvm.annotations";
constexpr StringLiteral kept_annotations = "kept.annotations";

/// What precedes a compiler's version in bitcode's identification or in !llvm.ident, and the last
/// version that is not built on a newer LLVM.
constexpr std::array<std::pair<StringRef, unsigned>, 4> producers{{
    {"LLVM", LLVM_VERSION_MAJOR},
    {"clang version ", LLVM_VERSION_MAJOR},
    {"Intel.oneAPI.DPCPP.Compiler_", 2025},
    {"oneAPI DPC++/C++ Compiler ", 2025},
}};

bool is_bitcode(StringRef bytes) { return identify_magic(bytes) == file_magic::bitcode; }

void keep_broken_debug_info() {
  cl::Option *option = cl::getRegisteredOptions().lookup("disable-auto-upgrade-debug-info");
  static_cast<cl::opt<bool> *>(option)->setValue(true);
}

void rename_metadata(std::string &text, StringRef from, StringRef to) {
  std::string name = ("!" + from).str();
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at))
    text.replace(at + 1, from.size(), to);
}

Expected<std::unique_ptr<Module>> load_bitcode(BitcodeModule &bitcode, LLVMContext &context) {
  auto module = bitcode.getLazyModule(context, /*ShouldLazyLoadMetadata=*/false,
                                      /*IsImporting=*/false);
  if (!module)
    return module;
  if (NamedMDNode *original = (*module)->getNamedMetadata(annotations)) {
    for (MDNode *annotation : original->operands())
      (*module)->getOrInsertNamedMetadata(kept_annotations)->addOperand(annotation);
    original->eraseFromParent();
  }
  if (Error error = (*module)->materializeAll())
    return error;
  return module;
}

Expected<std::unique_ptr<Module>> load_text(StringRef bytes, LLVMContext &context) {
  bytes.consume_front("\xef\xbb\xbf");
  // LLVM would take these for blanks, and so a file of zeros for an empty module.
  if (bytes.contains('\0'))
    return damaged(
        "neither LLVM bitcode nor IR as UTF-8 text; `offloadkit inspect --extract` takes "
        "the bitcode out of an object");
  std::string text = bytes.str();
  rename_metadata(text, annotations, kept_annotations);
  SMDiagnostic problem;
  if (auto module = parseAssemblyString(text, problem, context))
    return module;
  return damaged("line " + Twine(problem.getLineNo()) + ", column " +
                 Twine(problem.getColumnNo() + 1) + ": " + problem.getMessage());
}

/// Tells IR that is too new from IR that is damaged.
Error explain(Error error, StringRef bytes) {
  std::string message = toString(std::move(error));
  if (std::string producer = newer_producer(bytes); !producer.empty())
    return too_new("written by " + producer + ", which is newer than LLVM " +
                   Twine(LLVM_VERSION_MAJOR) + ": " + message);
  // A fork, or a snapshot between two releases, can be ahead of the version that it states.
  if (message.starts_with("Unknown attribute kind") || message.starts_with("Incompatible epoch"))
    return too_new(message);
  return damaged(message);
}

} // namespace

Error for_each_module(StringRef bytes, function_ref<Error(Module &)> visit) {
  keep_broken_debug_info();
  LLVMContext context;
  if (!is_bitcode(bytes)) {
    auto module = load_text(bytes, context);
    return module ? visit(**module) : explain(module.takeError(), bytes);
  }
  auto list = getBitcodeModuleList(MemoryBufferRef(bytes, ""));
  if (!list)
    return damaged("the bitcode is damaged or cut short: " + toString(list.takeError()));
  if (list->empty())
    return damaged("the bitcode holds no module");
  for (BitcodeModule &bitcode : *list) {
    auto module = load_bitcode(bitcode, context);
    if (Error error = module ? visit(**module) : explain(module.takeError(), bytes))
      return error;
  }
  return Error::success();
}

std::string module_text(const Module &module) {
  std::string text;
  raw_string_ostream(text) << module;
  rename_metadata(text, kept_annotations, annotations);
  return text;
}

std::string newer_producer(StringRef bytes) {
  std::string identification;
  if (is_bitcode(bytes)) {
    consumeError(getBitcodeProducerString(MemoryBufferRef(bytes, "")).moveInto(identification));
    bytes = identification;
  }
  for (auto [prefix, newest] : producers)
    for (StringRef rest = bytes.split(prefix).second; !rest.empty();
         rest = rest.split(prefix).second)
      if (unsigned version = 0; !rest.consumeInteger(10, version) && version > newest)
        return (prefix + Twine(version)).str();
  return {};
}

std::vector<const GlobalValue *> annotated_kernels(const Module &module) {
  std::vector<const GlobalValue *> kernels;
  for (StringRef name : {StringRef(kept_annotations), StringRef("amdgcn.annotations")}) {
    const NamedMDNode *list = module.getNamedMetadata(name);
    if (!list)
      continue;
    // An annotation is a value, then pairs of a key and a number.
    for (const MDNode *annotation : list->operands())
      for (unsigned key = 1; key < annotation->getNumOperands(); key += 2)
        if (annotation->getOperand(key) && annotation->getOperand(key).equalsStr("kernel"))
          if (auto *value = mdconst::dyn_extract_or_null<GlobalValue>(annotation->getOperand(0)))
            kernels.push_back(value);
  }
  return kernels;
}

} // namespace offloadkit

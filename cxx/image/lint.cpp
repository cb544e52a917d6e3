#include "image/lint.h"

#include "image/image.h"
#include "image/module.h"
#include "image/supplied.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>

using namespace llvm;

namespace offloadkit {
namespace {

using Findings = std::vector<Finding>;

constexpr size_t max_detail_size = 4000;

/// An `asm("name")` label reaches the IR with a mark in front that is no part of the symbol.
std::string symbol_of(const GlobalValue &value) {
  return GlobalValue::dropLLVMManglingEscape(value.getName()).str();
}

void check_annotations(const Module &module, Findings &findings) {
  MapVector<const GlobalValue *, unsigned> counts;
  for (const GlobalValue *kernel : annotated_kernels(module))
    ++counts[kernel];
  for (auto [kernel, count] : counts)
    if (count > 1)
      findings.push_back({"duplicate-annotation", symbol_of(*kernel),
                          "the kernel " + readable_name(symbol_of(*kernel)) + " is annotated " +
                              std::to_string(count) + " times"});
}

/// Takes the debug info off each function that it reports, or the verifier would report it again.
void check_subprograms(Module &module, Findings &findings) {
  DenseMap<const MDNode *, const Function *> owners;
  for (Function &function : module) {
    const MDNode *record = function.getMetadata(LLVMContext::MD_dbg);
    if (!record || function.isDeclaration())
      continue;
    auto [owner, is_first] = owners.try_emplace(record, &function);
    if (is_first)
      continue;
    findings.push_back({"shared-subprogram", symbol_of(function),
                        "DISubprogram attached to more than one function: " +
                            readable_name(symbol_of(*owner->second)) + " and " +
                            readable_name(symbol_of(function))});
    stripDebugInfo(function);
  }
}

bool is_ptx_identifier(StringRef name) {
  auto follows = [](char c) { return isAlnum(c) || c == '_' || c == '$'; };
  return all_of(name.drop_front(), follows) &&
         (isAlpha(name[0]) || (name.size() > 1 && StringRef("_$%").contains(name[0])));
}

void check_ptx_names(const Module &module, Findings &findings) {
  for (const GlobalValue &value : module.global_values()) {
    std::string symbol = symbol_of(value);
    // The back end renames local symbols, and prints neither its own nor unused declarations.
    if (symbol.empty() || value.hasLocalLinkage() || symbol.starts_with("llvm.") ||
        symbol.starts_with("nvvm.") || (value.isDeclaration() && value.use_empty()))
      continue;
    if (!is_ptx_identifier(symbol))
      findings.push_back({"ptx-name", symbol,
                          "PTX cannot spell the name " + symbol +
                              ": it allows letters, digits, _ and $, and no digit first"});
  }
}

/// The verifier prints a complaint, then the values that it is about.
Finding verifier_finding(StringRef rule, std::string symbol, StringRef report) {
  if (symbol.empty())
    symbol = report.split("\nptr @").second.split('\n').first.trim('"');
  return {rule, std::move(symbol), report.split('\n').first.str(),
          report.take_front(max_detail_size).rtrim().str()};
}

/// Leaves `module` in pieces.
void verify(Module &module, Findings &findings) {
  std::string report;
  raw_string_ostream stream(report);
  bool broken_debug_info = false;
  if (!verifyModule(module, &stream, &broken_debug_info)) {
    if (broken_debug_info)
      findings.push_back(verifier_finding("debug-info", "", report));
    return;
  }
  if (broken_debug_info)
    findings.push_back({"debug-info", "", "the debug info is invalid, besides the code",
                        report.substr(0, max_detail_size)});
  // The report seldom names the function, so each is verified alone. With debug info, each would
  // walk all of it again.
  std::string whole_report = report;
  size_t before = findings.size();
  StripDebugInfo(module);
  for (Function &function : module) {
    report.clear();
    if (function.isDeclaration() || !verifyFunction(function, &stream))
      continue;
    findings.push_back(verifier_finding("verifier", symbol_of(function), report));
    function.deleteBody();
    function.setComdat(nullptr);
  }
  if (findings.size() == before)
    findings.push_back(verifier_finding("verifier", "", whole_report));
}

void list_symbols(const Module &module, Libraries libraries, Linted &linted) {
  for (const GlobalValue &value : module.global_values()) {
    if (!value.isDeclaration()) {
      if (!value.hasLocalLinkage() && !value.hasAvailableExternallyLinkage())
        linted.defines.push_back(symbol_of(value));
      continue;
    }
    // A declaration in shared memory stands for what the launch allocates.
    constexpr unsigned shared_address_space = 3;
    value.removeDeadConstantUsers();
    if (!value.use_empty() && !value.hasExternalWeakLinkage() &&
        value.getAddressSpace() != shared_address_space &&
        !is_supplied(symbol_of(value), linted.target, libraries))
      linted.needs.push_back(symbol_of(value));
  }
}

} // namespace

Expected<Linted> lint(StringRef bytes, Libraries libraries) {
  if (bytes.trim().empty())
    return damaged("the file is empty");
  Linted linted;
  Error error = for_each_module(bytes, [&](Module &module) -> Error {
    linted.target = target_of(module.getTargetTriple().str());
    if (is_device_target(linted.target))
      list_symbols(module, libraries, linted);
    check_annotations(module, linted.findings);
    check_subprograms(module, linted.findings);
    if (linted.target == "nvptx")
      check_ptx_names(module, linted.findings);
    size_t before = linted.findings.size();
    verify(module, linted.findings);
    // What this verifier rejects, a later one may accept.
    if (linted.findings.size() > before)
      if (std::string producer = newer_producer(bytes); !producer.empty())
        return too_new("written by " + producer + ", which is newer than the verifier that says: " +
                       linted.findings[before].message);
    return Error::success();
  });
  if (error)
    return error;
  return linted;
}

} // namespace offloadkit

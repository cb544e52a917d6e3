// The programs that drivers start, and what the engine may assume about each.
#pragma once

#include "plan/arguments.h"

namespace offloadkit {

constexpr const char *new_driver_option = "--offload-new-driver";

struct Role {
  /// "other" for a program that is not in the table. Such a program is never reused.
  std::string kind;
  /// The program's name without folder, target or version: "clang", "lld", "ld".
  std::string tool;
  /// The programs that it starts are stages of their own.
  bool starts_stages = false;
  /// It reads source code, so a path or the date can reach its output in any form.
  bool front_end = false;

  bool known() const { return kind != "other"; }
};

Role role_of(const Arguments &argv);
/// Whether the name alone shows a driver of the clang family.
bool is_clang_name(llvm::StringRef program);

/// The files that the arguments say will be written, the main one first.
std::vector<std::string> declared_outputs(const Arguments &argv);
/// The sources, objects and archives among the arguments.
std::vector<std::string> named_inputs(const Arguments &argv);

/// An argument that makes a stage's result unfit for reuse, or empty.
llvm::StringRef unrepeatable_argument(const Arguments &argv);
/// An argument with which a driver does more than run its stages, or empty.
llvm::StringRef unplannable_argument(const Arguments &argv);
/// Whether a program reads standard input, or writes its result to standard output.
bool uses_standard_streams(const Arguments &argv);

} // namespace offloadkit

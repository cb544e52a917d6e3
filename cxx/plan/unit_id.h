// The id that CUDA and HIP give each compilation unit, and after which they name its symbols.
//
// A driver digests its whole command for it, with -###, the archs and the output's folder. That id
// cannot be learnt from a plan, and would keep any two commands from sharing a stage.
#pragma once

#include "plan/arguments.h"

namespace offloadkit {

constexpr const char *unit_id_option = "-cuid=";

/// What has to decide the id that a front end of `command` gets, so that two objects which can meet
/// in one link differ in it. `command` has no response files.
Arguments unit_identity(const Arguments &front_end, Arguments command, llvm::StringRef cwd);

/// A kernel or variable that is private to its unit gets the id as a suffix, which this removes.
llvm::StringRef without_unit_id(llvm::StringRef symbol);

} // namespace offloadkit

// The first level of a lookup: what a command or stage is asked to do.
//
// A key covers the arguments, the content of the temporary files that they name, and the variables
// that programs read behind the tracer's back. Everything else is a fact of the result.
#pragma once

#include "cache/observation.h"
#include "cache/places.h"
#include "plan/tools.h"

namespace offloadkit {

struct Key {
  std::string digest;
  /// Of the arguments alone, which tells a changed command from a changed input.
  std::string arguments;
  /// The same in parts, for the shared cache: the arguments as `places` abstracts them, and all
  /// else but the variables.
  Arguments words;
  std::string rest;
  Places places;
  /// The paths that the arguments spell, and the members of the tables among them.
  llvm::StringSet<> named;
  /// The temporary files whose content is in the key.
  std::vector<std::string> temporaries;
  /// What the key has left out, but the arguments would carry into the result.
  Observation spellings;
};

/// `flavour` keeps apart the results that differ for a reason outside the arguments.
Key stage_key(const Arguments &argv, const Role &role, llvm::StringRef flavour, Witness &witness,
              const Site &site);
Key command_key(const Arguments &argv, llvm::StringRef flavour, Witness &witness, const Site &site);
/// For a question to a driver, whose answer repeats the paths in it.
Key question_key(const Arguments &argv, const Site &site);

/// What -march=native goes by.
const std::string &processor();
/// The variables that steer tools without any trace of it.
bool is_hidden_input(llvm::StringRef variable);
std::string hidden_inputs(const Environment &environment);

} // namespace offloadkit

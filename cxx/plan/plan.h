// A driver's commands as a graph of stages. Plain data: making a plan runs and reads nothing.
//
// Each file is written by one stage, so any two stages of which neither needs the other can run
// side by side.
#pragma once

#include "plan/tools.h"

#include "llvm/Support/Error.h"

#include <optional>

namespace offloadkit {

/// How llvm-foreach would repeat a command: once for each line of its input lists.
struct FanOut {
  std::vector<std::string> lists, placeholders;
  std::string output_list, output_placeholder, extension;
};

struct Stage {
  Arguments argv;
  Role role;
  std::vector<std::string> inputs, outputs;
  /// The positions of the stages that write its inputs. All are earlier.
  std::vector<size_t> needs;
  std::optional<FanOut> fan_out;
  /// Outputs that a later stage would overwrite: the user's name for each, and the one it has here.
  std::vector<std::pair<std::string, std::string>> set_aside;
};

/// `scratch` is the folder in which the driver named its temporary files.
llvm::Expected<std::vector<Stage>> make_plan(std::vector<Arguments> commands,
                                             llvm::StringRef scratch);

/// The stages that a fan-out stands for, given the text of each of its lists.
llvm::Expected<std::vector<Stage>> expand(const Stage &stage,
                                          const std::vector<std::string> &lists);

/// Makes `stage` write to, or read from, `to` in place of `from`.
void rename_file(Stage &stage, const std::string &from, const std::string &to);

} // namespace offloadkit

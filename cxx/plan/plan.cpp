#include "plan/plan.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

using llvm::StringRef;
namespace path = llvm::sys::path;

namespace offloadkit {
namespace {

llvm::Expected<FanOut> read_fan_out(llvm::ArrayRef<std::string> options, StringRef scratch) {
  FanOut fan_out;
  for (const StringRef option : options) {
    const auto [name, value] = option.split('=');
    if (name == "--in-file-list")
      fan_out.lists.push_back(value.str());
    else if (name == "--in-replace")
      fan_out.placeholders.push_back(value.str());
    else if (name == "--out-file-list")
      fan_out.output_list = value;
    else if (name == "--out-replace")
      fan_out.output_placeholder = value;
    else if (name == "--out-ext")
      fan_out.extension = value;
    else if (name != "--jobs" && !(name == "--out-dir" && value.starts_with(scratch)))
      return llvm::createStringError("llvm-foreach has an unknown option: " + option);
  }
  if (fan_out.lists.empty() || fan_out.lists.size() != fan_out.placeholders.size() ||
      fan_out.output_placeholder.empty() || !StringRef(fan_out.output_list).starts_with(scratch))
    return llvm::createStringError("llvm-foreach is used in an unknown way");
  return fan_out;
}

llvm::Expected<Stage> read_stage(Arguments argv, StringRef scratch) {
  Stage stage;
  if (path::filename(argv[0]) == "llvm-foreach") {
    const auto divider = llvm::find(argv, "--");
    if (argv.end() - divider < 2)
      return llvm::createStringError("llvm-foreach has no command");
    auto fan_out = read_fan_out({&argv[1], &*divider}, scratch);
    if (!fan_out)
      return fan_out.takeError();
    argv.erase(argv.begin(), divider + 1);
    stage.inputs = fan_out->lists;
    stage.outputs = {fan_out->output_list};
    stage.fan_out = std::move(*fan_out);
  } else {
    stage.outputs = declared_outputs(argv);
  }
  stage.role = role_of(argv);
  if (!stage.role.known())
    return llvm::createStringError("the driver starts an unknown program: " + argv[0]);
  stage.argv = std::move(argv);
  return stage;
}

/// Finds the stage's inputs among the files written so far. A temporary file that none has written
/// is either a folder or an output under an option that the tables lack.
void find_files(Stage &stage, const llvm::StringMap<size_t> &writers,
                const llvm::StringSet<> &folders, StringRef scratch) {
  llvm::StringSet<> seen(llvm::from_range, llvm::concat<std::string>(stage.inputs, stage.outputs));
  const auto add = [&](std::vector<std::string> &files, StringRef file) {
    if (seen.insert(file).second)
      files.push_back(file.str());
  };
  for (const StringRef argument : llvm::drop_begin(stage.argv)) {
    // A back end is given these, and neither reads nor writes them.
    if (argument.starts_with("-fsycl-int-"))
      continue;
    for (const StringRef file : temporaries_in(argument, scratch))
      if (!folders.contains(file))
        add(writers.contains(file) ? stage.inputs : stage.outputs, file);
    if (writers.contains(argument))
      add(stage.inputs, argument);
  }
  for (const std::string &file : named_inputs(stage.argv))
    if (temporaries_in(file, scratch).empty())
      add(stage.inputs, file);
}

} // namespace

void rename_file(Stage &stage, const std::string &from, const std::string &to) {
  const bool temporary = StringRef(from).starts_with("/");
  for (std::string &argument : llvm::drop_begin(stage.argv)) {
    // A short relative name could be part of an unrelated argument.
    if (temporary || argument == from || argument.ends_with("=" + from))
      argument = replace_all(argument, from, to);
  }
  llvm::replace(stage.inputs, from, to);
  llvm::replace(stage.outputs, from, to);
}

llvm::Expected<std::vector<Stage>> make_plan(std::vector<Arguments> commands, StringRef scratch) {
  llvm::StringSet<> folders;
  for (const Arguments &argv : commands)
    for (const StringRef argument : argv)
      for (const StringRef file : temporaries_in(argument, scratch))
        folders.insert(path::parent_path(file));

  std::vector<Stage> stages;
  llvm::StringMap<size_t> writers;
  for (Arguments &argv : commands) {
    auto stage = read_stage(std::move(argv), scratch);
    if (!stage)
      return stage.takeError();
    find_files(*stage, writers, folders, scratch);
    for (const std::string &file : stage->inputs)
      if (const auto writer = writers.find(file); writer != writers.end())
        stage->needs.push_back(writer->second);
    for (const std::string &file : stage->outputs) {
      // The earlier content, such as the device side's dependency file, gets a name of its own.
      if (const auto writer = writers.find(file);
          writer != writers.end() && writer->second < stages.size()) {
        const std::string aside =
            (scratch + "/" + llvm::Twine(writer->second) + "-" + path::filename(file)).str();
        if (!StringRef(file).starts_with(scratch))
          stages[writer->second].set_aside.emplace_back(file, aside);
        for (Stage &earlier : llvm::drop_begin(stages, writer->second))
          rename_file(earlier, file, aside);
      }
      writers[file] = stages.size();
    }
    stages.push_back(std::move(*stage));
  }
  return stages;
}

llvm::Expected<std::vector<Stage>> expand(const Stage &stage,
                                          const std::vector<std::string> &lists) {
  if (!stage.fan_out)
    return std::vector{stage};
  const FanOut &fan_out = *stage.fan_out;
  std::vector<llvm::SmallVector<StringRef>> columns(lists.size());
  for (size_t i = 0; i < lists.size(); ++i) {
    StringRef(lists[i]).split(columns[i], '\n', -1, false);
    if (columns[i].size() != columns[0].size())
      return llvm::createStringError("the lists of images differ in length");
  }
  const StringRef stem =
      StringRef(fan_out.output_list).drop_back(path::extension(fan_out.output_list).size());

  std::vector<Stage> images;
  for (size_t row = 0; row < columns[0].size(); ++row) {
    Stage image{stage.argv, stage.role};
    for (size_t i = 0; i < columns.size(); ++i) {
      image.inputs.push_back(fan_out.placeholders[i]);
      rename_file(image, fan_out.placeholders[i], columns[i][row].str());
    }
    image.outputs = {fan_out.output_placeholder};
    rename_file(image, fan_out.output_placeholder,
                (stem + "_" + llvm::Twine(row) + "." + fan_out.extension).str());
    images.push_back(std::move(image));
  }
  return images;
}

} // namespace offloadkit

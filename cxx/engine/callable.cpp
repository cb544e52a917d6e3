#include "engine/callable.h"

#include "engine/command.h"
#include "engine/shortcuts.h"
#include "plan/response_files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace offloadkit {
namespace {

std::optional<CallableStage> find_inside(const CallableStage &outer, llvm::StringRef kind) {
  for (const CallableStage &child : outer.children()) {
    if (child.stage.role.kind == kind)
      return child;
    if (auto found = find_inside(child, kind))
      return found;
  }
  return std::nullopt;
}

} // namespace

Job CallableStage::job() const {
  Job job = execution->job;
  if (files) {
    job.scratch = files;
    job.site.scratch = files->path();
  }
  return job;
}

Record CallableStage::operator()() const {
  Record record;
  if (const Record *blocker = execution->prepare(position)) {
    record = *blocker;
  } else if (item && detached) {
    record = run_stage(job(), {stage.argv, stage.role, "detached " + stage.role.kind}).record;
  } else if (item) {
    record = execution->run_item(position, *item).record;
  } else {
    record = {stage.role.kind, stage.role.tool, stage.argv, execution->job.site.cwd};
    const Record *failure = execution->run(position);
    if (failure)
      return *failure;
    for (size_t i = 0; i < execution->items(position).size(); ++i) {
      const Record &image = execution->run_item(position, i).record;
      llvm::append_range(record.outputs, image.outputs);
      record.adopt(image);
    }
    record.seconds = record.run_seconds;
    record.reused = record.stages_run == 0;
  }
  if (!record.files)
    record.files = job().scratch;
  return record;
}

llvm::Expected<CallableStage> CallableStage::with_arguments(const Arguments &arguments) const {
  if (!item)
    return llvm::createStringError(
        "this stands for one stage per image; iterate over the plan to get those");
  CallableStage other = *this;
  other.detached = true;
  llvm::append_range(other.stage.argv, arguments);
  for (const std::string &output : stage.outputs)
    rename_file(other.stage, output, job().scratch->fresh(llvm::sys::path::filename(output)));
  return other;
}

CallableStage CallableStage::child(const Record &record) const {
  CallableStage inner = *this;
  inner.stage = {record.argv, role_of(record.argv), record.inputs, declared_outputs(record.argv)};
  inner.files = record.files;
  return llvm::cantFail(inner.with_arguments({}));
}

std::vector<CallableStage> CallableStage::children() const {
  if (!stage.role.starts_stages || !item || execution->prepare(position))
    return {};
  Job keeping = job();
  keeping.keep_files = true;
  const Record record = run_stage(keeping, {stage.argv, stage.role, "children"}).record;
  std::vector<CallableStage> result;
  for (const Record &inner : record.children)
    if (inner.kind != "list")
      result.push_back(child(inner));
  return result;
}

llvm::Expected<CallablePlan> CallablePlan::create(std::shared_ptr<Engine> engine,
                                                  const Arguments &argv, const std::string &cwd,
                                                  Variables variables) {
  if (argv.empty())
    return llvm::createStringError("the command is empty");
  const Environment environment = Environment::of_this_process().with(std::move(variables));
  Job job = make_job(*engine, argv, working_folder(cwd, environment), environment);
  if (llvm::Error error = job.open_scratch())
    return error;
  CallablePlan plan;
  plan.shared_engine = std::move(engine);
  if (const Role role = role_of(argv); role.known() && role.tool != "clang") {
    const Stage only{argv, role, named_inputs(argv), declared_outputs(argv)};
    plan.execution = std::make_shared<Execution>(job, std::vector{only}, Outcome{});
    return plan;
  }
  if (llvm::Error error = check_response_files(argv, job.site.cwd))
    return error;
  auto execution = Execution::create(job, argv);
  if (!execution)
    return execution.takeError();
  plan.execution = std::move(*execution);
  return plan;
}

CallableStage CallablePlan::at(size_t position, std::optional<size_t> item,
                               const Stage &stage) const {
  CallableStage callable;
  callable.stage = stage;
  callable.shared_engine = shared_engine;
  callable.execution = execution;
  callable.position = position;
  callable.item = item;
  return callable;
}

std::vector<CallableStage> CallablePlan::outline() const {
  std::vector<CallableStage> stages;
  for (const auto &[position, stage] : llvm::enumerate(execution->stages))
    stages.push_back(at(position, stage.fan_out ? std::nullopt : std::optional<size_t>(0), stage));
  return stages;
}

std::vector<CallableStage> CallablePlan::expanded(size_t position) const {
  const Stage &stage = execution->stages[position];
  if (!stage.fan_out)
    return {at(position, 0, stage)};
  if (execution->prepare(position))
    return {at(position, std::nullopt, stage)};
  std::vector<CallableStage> images;
  for (const auto &[item, image] : llvm::enumerate(execution->items(position)))
    images.push_back(at(position, item, image));
  return images;
}

llvm::Expected<CallableStage> CallablePlan::find(llvm::StringRef kind) const {
  llvm::SetVector<llvm::StringRef> kinds;
  for (const auto &[position, stage] : llvm::enumerate(execution->stages)) {
    kinds.insert(stage.role.kind);
    if (stage.role.kind == kind)
      if (const auto images = expanded(position); !images.empty())
        return images.front();
  }
  for (const CallableStage &stage : outline())
    if (auto found = find_inside(stage, kind))
      return std::move(*found);
  return llvm::createStringError("the plan has no stage of the kind '" + kind + "'; it has " +
                                 llvm::join(kinds, ", "));
}

} // namespace offloadkit

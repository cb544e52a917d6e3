// A plan and its stages as objects that users hold, copy and call, from any thread.
#pragma once

#include "engine/execution.h"

namespace offloadkit {

class CallableStage {
public:
  Stage stage;

  /// Runs or reuses it, after the stages that it needs. If one of those fails, gives its record.
  Record operator()() const;
  /// The same stage with more arguments. It writes to files of its own.
  llvm::Expected<CallableStage> with_arguments(const Arguments &arguments) const;
  /// The programs that it starts. Runs it to find them.
  std::vector<CallableStage> children() const;
  const std::string &cwd() const { return execution->job.site.cwd; }
  Engine &engine() const { return *shared_engine; }

private:
  friend class CallablePlan;
  Job job() const;
  CallableStage child(const Record &record) const;

  std::shared_ptr<Engine> shared_engine;
  std::shared_ptr<Execution> execution;
  size_t position = 0;
  /// Unset for a whole fan-out.
  std::optional<size_t> item;
  /// Whether it is none of the plan's own stages, and so is run anew by each call.
  bool detached = false;
  /// The folder of a child's temporary files.
  std::shared_ptr<Scratch> files;
};

class CallablePlan {
public:
  static llvm::Expected<CallablePlan> create(std::shared_ptr<Engine> engine, const Arguments &argv,
                                             const std::string &cwd, Variables variables);
  /// The stages as the driver lists them.
  std::vector<CallableStage> outline() const;
  /// One stage of the outline or, for a fan-out, one per image. That takes running what it needs.
  std::vector<CallableStage> expanded(size_t position) const;
  /// The first stage of that kind, be it inside another.
  llvm::Expected<CallableStage> find(llvm::StringRef kind) const;
  size_t size() const { return execution->stages.size(); }
  Engine &engine() const { return *shared_engine; }

private:
  CallableStage at(size_t position, std::optional<size_t> item, const Stage &stage) const;

  std::shared_ptr<Engine> shared_engine;
  std::shared_ptr<Execution> execution;
};

} // namespace offloadkit

// One driver command as stages that can be run one by one or all together. Each runs at most once,
// after those that it needs, whichever threads ask.
#pragma once

#include "engine/attempt.h"
#include "plan/plan.h"

#include <deque>

namespace offloadkit {

class Execution {
public:
  /// Asks the driver for its plan. The job must have a scratch folder.
  static llvm::Expected<std::unique_ptr<Execution>> create(const Job &job, const Arguments &argv);
  Execution(Job job, std::vector<Stage> stages, Outcome planning);

  const Job job;
  const std::vector<Stage> stages;

  /// Runs what `stages[position]` needs, and gives the record that keeps it from running, or null.
  const Record *prepare(size_t position);
  /// The stage itself or, for a fan-out, one stage per image. Valid once it is prepared.
  const std::vector<Stage> &items(size_t position) const { return nodes[position].items; }
  const Outcome &run_item(size_t position, size_t item);
  /// Runs all of its items, and gives the first record that failed, or null.
  const Record *run(size_t position);

  /// Runs the stages side by side. The outcome is that of running them in order up to the first
  /// failure, with the driver's warnings before their output.
  Outcome run_all();

private:
  struct Slot {
    std::once_flag once;
    Outcome outcome;
  };
  struct Node {
    std::once_flag prepared, finished;
    std::vector<Stage> items;
    std::deque<Slot> slots;
    /// Set if the stage could not begin or be completed for a reason of the engine's own.
    std::optional<Record> fault;
    const Record *blocker = nullptr, *failure = nullptr;
  };
  void expand_node(size_t position);
  void finish_node(size_t position);
  void restore_set_aside(size_t last, Observation &seen) const;

  Outcome planning;
  std::deque<Node> nodes;
  bool stop_at_failure = false;
  std::atomic<size_t> first_failure = SIZE_MAX;
};

} // namespace offloadkit

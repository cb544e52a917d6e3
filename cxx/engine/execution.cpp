#include "engine/execution.h"

#include "cache/codec.h"
#include "cache/digest.h"
#include "engine/command.h"
#include "engine/preamble.h"
#include "engine/shortcuts.h"
#include "engine/stage_runner.h"
#include "plan/listing.h"
#include "plan/response_files.h"
#include "plan/unit_id.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <numeric>

using llvm::StringRef;
namespace path = llvm::sys::path;

namespace offloadkit {
namespace {

/// A driver passes a longer command in a response file, which its plan does not show.
constexpr size_t longest_command = 512 << 10;

/// Calls `work` with each number below `count`, on at most `threads` threads.
template <typename Work> void side_by_side(size_t count, size_t threads, Work work) {
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    for (size_t index = 0; (index = next++) < count;)
      work(index);
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < std::min(count, threads); ++i)
    others.push_back(std::async(std::launch::async, drain));
  drain();
}

/// Under -### the driver names the first place where it would look for libspirv, without looking.
std::string locate_libspirv(const std::string &planned, const Job &job, Observation &seen) {
  const StringRef folder = path::parent_path(planned), name = path::filename(planned);
  const StringRef driver =
      folder.drop_back(std::min(folder.size(), StringRef("../lib/clc").size()));
  for (const std::string &place : {planned, (driver + "../share/clc/" + name).str(),
                                   (driver + "../../lib/clc/" + name).str()}) {
    const Fact fact = job.engine.witness.observe(Fact::Kind::Type, place, job.site);
    seen.add(fact);
    if (!fact.value.empty())
      return place;
  }
  return planned;
}

/// Undoes the differences between what a driver lists and what it runs, and replaces the random
/// prefix of each source by one that is as distinct but stays the same.
void mend(Listing &listing, const Job &job, const Arguments &command, Observation &seen) {
  std::vector<std::string> prefixes;
  for (Arguments &argv : listing.commands)
    for (size_t i = 1; i < argv.size(); ++i) {
      std::string &argument = argv[i];
      if (matches(argv[i - 1], {"-dwarf-debug-flags", "-record-command-line"})) {
        if (const size_t at = argument.find(" -###"); at != std::string::npos)
          argument.erase(at, 5);
      } else if (argument.starts_with("-fsycl-unique-prefix=")) {
        if (!llvm::is_contained(prefixes, argument))
          prefixes.push_back(argument);
        Encoder source;
        source(job.site.cwd, command, llvm::find(prefixes, argument) - prefixes.begin());
        argument = "-fsycl-unique-prefix=uid" + digest(source.bytes).substr(0, 16);
      } else if (StringRef(argument).contains("/../lib/clc/") && argument.starts_with('/')) {
        argument = locate_libspirv(argument, job, seen);
      }
    }
}

/// Gives each CUDA or HIP unit an id that is the same for any archs, unless the command names one.
void settle_unit_ids(Listing &listing, const Job &job, const Arguments &argv, Observation &seen) {
  std::optional<Arguments> command;
  for (Arguments &stage : listing.commands)
    for (std::string &argument : stage) {
      if (!argument.starts_with(unit_id_option))
        continue;
      if (!command)
        command = with_response_files(argv, job.site.cwd);
      if (!value_of(*command, unit_id_option).empty())
        return;
      const Arguments identity = unit_identity(stage, *command, job.site.cwd);
      Encoder encoder;
      encoder(identity);
      argument = unit_id_option + digest(encoder.bytes).substr(0, 16);
      if (!identity.empty())
        seen.tie_to_folders(job.site);
    }
}

llvm::Error check_runnable(const Stage &stage, const Job &job) {
  if (!llvm::sys::fs::can_execute(path_from(job.site.cwd, stage.argv[0])))
    return llvm::createStringError("the driver does not find " + stage.argv[0]);
  size_t length = 0;
  for (const std::string &argument : stage.argv) {
    length += argument.size();
    for (const StringRef file : temporaries_in(argument, job.site.scratch))
      std::ignore = llvm::sys::fs::create_directories(path::parent_path(file));
  }
  if (length > longest_command)
    return llvm::createStringError("a command is too long to run without the driver");
  return llvm::Error::success();
}

Record fault_of(const Stage &stage, const std::string &message) {
  return {.kind = stage.role.kind,
          .tool = stage.role.tool,
          .argv = stage.argv,
          .exit_code = 1,
          .err = "offloadkit: error: " + message + "\n"};
}

} // namespace

llvm::Expected<std::unique_ptr<Execution>> Execution::create(const Job &job,
                                                             const Arguments &argv) {
  Arguments question = argv;
  question.insert(question.begin() + 1, "-###");
  auto answer = ask(job, question);
  if (!answer)
    return answer.takeError();
  auto listing = parse_listing(answer->record.err);
  if (!listing)
    return listing.takeError();
  if (!answer->record.ok() || !answer->record.out.empty())
    return llvm::createStringError("the driver gives no plan for this command");
  // Every plan names the working folder, but each stage knows whether that matters to it. A path
  // that climbs out of the folder may have been resolved beyond recognition.
  if (llvm::none_of(argv,
                    [](StringRef word) { return word.contains("..") || word.starts_with("@"); }))
    std::erase_if(answer->seen.facts,
                  [](const Fact &fact) { return fact.kind == Fact::Kind::Spelling; });
  mend(*listing, job, argv, answer->seen);
  settle_unit_ids(*listing, job, argv, answer->seen);
  auto stages = make_plan(std::move(listing->commands), job.site.scratch);
  if (!stages)
    return stages.takeError();
  for (const Stage &stage : *stages)
    if (llvm::Error error = check_runnable(stage, job))
      return error;
  Job own = job;
  if (job.engine.shared.enabled())
    own.front_ends = std::make_shared<FrontEndWatch>();
  return std::make_unique<Execution>(
      own, std::move(*stages), Outcome{{.err = listing->diagnostics}, std::move(answer->seen)});
}

Execution::Execution(Job job, std::vector<Stage> stages, Outcome planning)
    : job(std::move(job)), stages(std::move(stages)), planning(std::move(planning)),
      nodes(this->stages.size()) {}

void Execution::expand_node(size_t position) {
  const Stage &stage = stages[position];
  Node &node = nodes[position];
  side_by_side(stage.needs.size(), job.engine.settings.jobs + 1,
               [&](size_t i) { run(stage.needs[i]); });
  for (const size_t need : stage.needs)
    if ((node.blocker = run(need)))
      return;
  std::vector<std::string> lists;
  if (stage.fan_out)
    for (const std::string &list : stage.fan_out->lists)
      lists.push_back(read_file(list).value_or(""));
  if (llvm::Error error = expand(stage, lists).moveInto(node.items))
    node.blocker = &node.fault.emplace(fault_of(stage, toString(std::move(error))));
  node.slots.resize(node.items.size());
}

const Record *Execution::prepare(size_t position) {
  std::call_once(nodes[position].prepared, [&] { expand_node(position); });
  return nodes[position].blocker;
}

const Outcome &Execution::run_item(size_t position, size_t item) {
  Slot &slot = nodes[position].slots[item];
  std::call_once(slot.once, [&] {
    const Stage &stage = nodes[position].items[item];
    const std::string identity = path_from(job.site.cwd, job.output) + " " + stage.role.kind + " " +
                                 std::to_string(position) + " " + std::to_string(item);
    slot.outcome = run_stage(job, {stage.argv, stage.role, identity});
  });
  return slot.outcome;
}

void Execution::finish_node(size_t position) {
  Node &node = nodes[position];
  if ((node.failure = prepare(position)))
    return;
  if (const size_t failed = first_failure; stop_at_failure && failed < position) {
    node.failure = nodes[failed].failure;
    return;
  }
  side_by_side(node.items.size(), job.engine.settings.jobs + 1,
               [&](size_t i) { run_item(position, i); });
  std::string list;
  for (const auto &[stage, slot] : llvm::zip(node.items, node.slots)) {
    if (!node.failure && !slot.outcome.record.ok())
      node.failure = &slot.outcome.record;
    if (!stage.outputs.empty())
      list += stage.outputs.front() + "\n";
  }
  const Stage &stage = stages[position];
  if (!node.failure && stage.fan_out && !replace_file(stage.fan_out->output_list, list))
    node.failure =
        &node.fault.emplace(fault_of(stage, "cannot write " + stage.fan_out->output_list));
  if (node.failure && position < first_failure)
    first_failure = position;
}

const Record *Execution::run(size_t position) {
  std::call_once(nodes[position].finished, [&] { finish_node(position); });
  return nodes[position].failure;
}

/// After a failure at `last`, a file has what the last stage up to there wrote to it.
void Execution::restore_set_aside(size_t last, Observation &seen) const {
  llvm::StringSet<> settled;
  for (const Stage &stage : llvm::reverse(llvm::ArrayRef(stages).take_front(last + 1))) {
    settled.insert_range(stage.outputs);
    for (const auto &[file, aside] : stage.set_aside)
      if (const auto bytes = read_file(aside); bytes && settled.insert(file).second &&
                                               replace_file(path_from(job.site.cwd, file), *bytes))
        seen.add_written(file);
  }
}

Outcome Execution::run_all() {
  stop_at_failure = true;
  std::vector<std::future<std::optional<Record>>> preambles;
  for (const Stage &stage : stages)
    if (const Task task{stage.argv, stage.role}; may_use_preamble(task))
      preambles.push_back(std::async(std::launch::async, prepare_preamble, job, task,
                                     llvm::cantFail(job.engine.workshop()).pool.has_room(2)));
  std::vector<size_t> goals(stages.size());
  std::iota(goals.begin(), goals.end(), 0);
  for (const Stage &stage : stages)
    for (const size_t need : stage.needs)
      std::erase(goals, need);
  side_by_side(goals.size(), job.engine.settings.jobs + 1, [&](size_t i) { run(goals[i]); });
  if (job.front_ends)
    job.front_ends->settle(false);

  Outcome whole = planning;
  for (auto &preamble : preambles)
    if (std::optional<Record> record = preamble.get())
      whole.record.adopt(std::move(*record));
  for (size_t position = 0; position < stages.size() && whole.record.ok(); ++position) {
    const Record *failure = run(position);
    Node &node = nodes[position];
    if (node.fault) {
      Outcome &fault = node.slots.emplace_back().outcome;
      fault.record = *node.fault;
      fault.seen.distrust(node.fault->err);
    }
    for (Slot &slot : node.slots) {
      whole.record.out += slot.outcome.record.out;
      whole.record.err += slot.outcome.record.err;
      whole.record.adopt(slot.outcome.record);
      whole.seen.merge(std::move(slot.outcome.seen));
    }
    if (failure) {
      whole.record.exit_code = failure->signal ? 1 : failure->exit_code;
      restore_set_aside(position, whole.seen);
    }
  }
  return whole;
}

} // namespace offloadkit

#include "engine/stage_runner.h"

#include "engine/arch_list.h"
#include "engine/preamble.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <thread>
#include <unistd.h>

namespace fs = llvm::sys::fs;

namespace offloadkit {
namespace {

std::optional<Outcome> find(const Job &job, const Key &key) {
  return job.engine.results.find(key, job.site, [&] { return job.engine.new_scratch(); });
}

/// Waits, without a seat, while a twin in any process computes `key`.
Descriptor claim(const Job &job, const Key &key, Seat &seat) {
  for (const double start = now(); !job.engine.interrupt.requested();) {
    if (std::optional<Descriptor> granted = job.engine.store.try_claim(key.digest))
      return std::move(*granted);
    seat.reset();
    // Dozens may be waiting, and their looks would slow the twin down.
    std::this_thread::sleep_for(
        std::chrono::duration<double>(std::clamp((now() - start) / 20, 0.001, 0.1)));
  }
  return Descriptor();
}

/// Moves the record to a folder of its own, with the temporary files that it was given and made.
/// Its command can then be run again after the driver has cleaned up.
void preserve(const Job &job, const Key &key, Record &record) {
  const std::string &from = job.site.scratch;
  if (!(record.files = job.engine.new_scratch()))
    return;
  const auto moved = [&](llvm::StringRef text) {
    return replace_all(text, from, record.files->path());
  };
  record.inputs = key.temporaries;
  for (const std::string &output : declared_outputs(record.argv))
    std::erase(record.inputs, output);
  for (std::string &argument : record.argv) {
    for (const llvm::StringRef path : temporaries_in(argument, from))
      std::ignore = fs::create_directories(
          moved(fs::is_directory(path) ? path : llvm::sys::path::parent_path(path)));
    argument = moved(argument);
  }
  for (std::string &path : llvm::concat<std::string>(record.inputs, record.outputs)) {
    if (!is_within(path, from))
      continue;
    const std::string bytes = read_file(path).value_or("");
    path = moved(path);
    std::ignore = fs::create_directories(llvm::sys::path::parent_path(path));
    replace_file(path, key.places.is_table(bytes) ? moved(bytes) : bytes);
  }
}

} // namespace

Outcome reuse_or_run(const Job &job, const Task &task, Seat &seat) {
  Engine &engine = job.engine;
  const double started = now();
  const bool preamble = !engine.settings.exact && may_use_preamble(task);
  const Key key =
      stage_key(task.argv, task.role, preamble ? "preamble" : "", engine.witness, job.site);
  const bool must_run = job.keep_files && task.role.starts_stages;

  const Descriptor claimed = claim(job, key, seat);
  std::optional<Outcome> outcome = must_run ? std::nullopt : find(job, key);
  const auto lookup =
      outcome || must_run ? nullptr : engine.shared.look_up(key, task.argv, task.role, job.site);
  if (lookup && lookup->found) {
    engine.results.add(key, *lookup->found);
    outcome = find(job, key);
  }
  const bool reused = outcome.has_value();
  if (reused) {
    outcome->record.started = started;
    outcome->record.seconds = now() - started;
  } else {
    const std::string reason = engine.history.reason(task.identity, key, job.site);
    if (job.front_ends && task.role.front_end)
      job.front_ends->settle(true);
    if (preamble)
      outcome = attempt_with_preamble(job, task, seat);
    if (!outcome)
      outcome = attempt(job, task, seat);
    note_arch_list(*outcome, job.site);
    ++outcome->record.stages_run;
    if (outcome->record.reason.empty())
      outcome->record.reason = reason;
  }

  Record &record = outcome->record;
  describe(*outcome, task.argv, task.role, job.site);
  if (job.keep_files || record.culprit() == &record)
    preserve(job, key, record);
  if (record.culprit() == &record)
    for (const Fact &fact : outcome->seen.facts)
      if (fact.kind == Fact::Kind::Content && !is_within(fact.name, job.site.scratch))
        record.files_read.push_back(fact.name);
  if (!reused)
    if (auto entry = engine.results.keep(key, job.site, *outcome, true); entry && lookup)
      engine.shared.offer(lookup, std::move(*entry));
  engine.history.note(task.identity, key, task.argv, task.role, *outcome);
  forget_arch_list(outcome->seen);
  return std::move(*outcome);
}

std::optional<Outcome> find_stage(const Job &job, const Task &task) {
  auto outcome = find(job, stage_key(task.argv, task.role, "", job.engine.witness, job.site));
  if (outcome)
    describe(*outcome, task.argv, task.role, job.site);
  return outcome;
}

llvm::Expected<Outcome> ask(const Job &job, const Arguments &argv) {
  const Task task{argv, {"question", role_of(argv).tool}, "question " + argv[0]};
  Job asker = job;
  asker.site.root.clear();
  if (std::optional<Outcome> known = find(asker, question_key(argv, asker.site))) {
    describe(*known, argv, task.role, asker.site);
    return std::move(*known);
  }
  if (llvm::Error error = asker.scratch ? llvm::Error::success() : asker.open_scratch())
    return error;
  Seat seat;
  Outcome outcome = attempt(asker, task, seat);
  describe(outcome, argv, task.role, asker.site);
  // The key has the temporary folder in it, which may be new.
  job.engine.results.keep(question_key(argv, asker.site), asker.site, outcome, false);
  return outcome;
}

void describe(Outcome &outcome, const Arguments &argv, const Role &role, const Site &site) {
  Record &record = outcome.record;
  record.kind = role.kind;
  record.tool = role.tool;
  record.argv = argv;
  record.cwd = site.cwd;
  record.outputs.clear();
  const std::vector<std::string> declared = declared_outputs(argv);
  for (const std::string &path : outcome.seen.written)
    if (const std::string file = path_from(site.cwd, path); fs::exists(file))
      record.outputs.push_back(file);
  for (const std::string &path : llvm::reverse(declared))
    if (const auto found = llvm::find(record.outputs, path_from(site.cwd, path));
        found != record.outputs.end())
      std::rotate(record.outputs.begin(), found, found + 1);
}

} // namespace offloadkit

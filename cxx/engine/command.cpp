#include "engine/command.h"

#include "engine/execution.h"
#include "engine/shortcuts.h"
#include "engine/stage_runner.h"
#include "plan/response_files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

#include <cstring>
#include <unistd.h>

using llvm::StringRef;

namespace offloadkit {
namespace {

bool is_clang(const Job &job, const std::string &program) {
  if (is_clang_name(program))
    return true;
  const auto answer = llvm::expectedToOptional(ask(job, {program, "--version"}));
  const StringRef banner = answer ? StringRef(answer->record.out).split('\n').first : "";
  return banner.contains("clang version") || banner.contains("oneAPI DPC++");
}

/// What a script does around the real driver, such as setting variables, is in no plan.
bool is_script(const Job &job, const std::string &program) {
  const Site &site = job.site;
  const std::string path = path_from(site.cwd, site.environment.search(program, site.cwd).back());
  char start[2] = {};
  return pread(Descriptor::open(path, 0).get(), start, 2, 0) == 2 && StringRef(start, 2) == "#!";
}

Outcome as_command(Outcome stage) {
  const Record &record = stage.record;
  Outcome whole{{.exit_code = record.exit_code,
                 .signal = record.signal,
                 .out = record.out,
                 .err = record.err},
                std::move(stage.seen)};
  whole.record.adopt(std::move(stage.record));
  return whole;
}

Outcome run_whole(const Job &job, const Arguments &argv, const Role &role) {
  Outcome outcome = run_stage(job, {argv, role, path_from(job.site.cwd, job.output)});
  // What a driver does in its own process is out of sight, and may name either folder.
  if (role.starts_stages)
    outcome.seen.tie_to_folders(job.site);
  return as_command(std::move(outcome));
}

/// The real driver runs, and each program that it starts is a stage.
Outcome run_driver(const Job &job, const Arguments &argv) {
  return run_whole(job, argv, {"driver", role_of(argv).tool, true, true});
}

bool has_one_source(const Execution &execution) {
  llvm::StringSet<> sources;
  for (const Stage &stage : execution.stages)
    if (stage.role.front_end)
      sources.insert(stage.argv.back());
  return sources.size() == 1;
}

/// The files that a driver offers for a bug report must outlast the job's own.
Job keeping_crash_files(Job job) {
  Environment &environment = job.site.environment;
  if (const char *name = "CLANG_CRASH_DIAGNOSTICS_DIR"; !environment.get(name))
    environment = environment.with({{name, environment.get("TMPDIR").value_or("/tmp").str()}});
  return job;
}

/// An error in the only source stands as it is. For any other the driver has the last word: it adds
/// its own lines and may go on to other sources, and the stages that it starts are in the cache by
/// now.
void settle_failure(const Execution &execution, const Arguments &argv, Outcome &outcome) {
  const Job &job = execution.job;
  const Record &culprit = *outcome.record.culprit();
  const bool stopped = culprit.timed_out || culprit.interrupted || culprit.out_of_memory;
  if (stopped || (culprit.signal && !job.engine.settings.repeat_crashes)) {
    const std::string ending = culprit.timed_out ? "ran into the time limit"
                               : culprit.signal  ? "died: " + std::string(strsignal(culprit.signal))
                                                 : "ran out of memory";
    if (!culprit.interrupted)
      outcome.record.err += "offloadkit: error: " + culprit.tool + " " + ending + "\n";
    return;
  }
  if (role_of(culprit.argv).front_end && culprit.exit_code == 1 && has_one_source(execution))
    return;
  Outcome driven = run_driver(culprit.signal ? keeping_crash_files(job) : job, argv);
  if (driven.record.ok() || job.engine.interrupt.requested()) {
    outcome = std::move(driven);
    return;
  }
  outcome.record.exit_code = driven.record.exit_code ? driven.record.exit_code : 1;
  outcome.record.out = driven.record.out;
  outcome.record.err = driven.record.err;
  outcome.seen.merge(std::move(driven.seen));
}

/// The ids that a driver would give CUDA and HIP units are in no plan.
bool needs_drivers_unit_ids(const Execution &execution, const Arguments &argv) {
  const auto has_id = [](const Arguments &words) { return has_any(words, {"-cuid=*"}); };
  if (llvm::none_of(execution.stages, [&](const Stage &stage) { return has_id(stage.argv); }))
    return false;
  const Arguments words = with_response_files(argv, execution.job.site.cwd);
  return !has_id(words) &&
         (execution.job.engine.settings.exact || value_of(words, "-fuse-cuid=") == "random");
}

/// HIP's old driver writes the assembly that embeds a linked image itself, and not under -###.
bool has_input_from_driver(const Stage &stage) {
  return llvm::any_of(stage.argv, [](StringRef word) { return word.ends_with(".mcin"); });
}

Outcome run_planned(const Job &job, const Arguments &argv) {
  if (llvm::Error error = check_response_files(argv, job.site.cwd)) {
    Outcome refused;
    refused.record.exit_code = 1;
    refused.record.err = "offloadkit: error: " + toString(std::move(error)) + "\n";
    refused.seen.do_not_keep("it was refused");
    return refused;
  }
  if (is_script(job, argv[0]))
    return run_driver(job, argv);
  const auto execution = llvm::expectedToOptional(Execution::create(job, argv));
  if (!execution || needs_drivers_unit_ids(**execution, argv) ||
      llvm::any_of((*execution)->stages, has_input_from_driver))
    return run_driver(job, argv);
  Outcome outcome = (*execution)->run_all();
  if (!outcome.record.ok())
    settle_failure(**execution, argv, outcome);
  // The prefix follows from the command as it is spelt.
  if (std::erase_if(outcome.seen.facts, [](const Fact &fact) {
        return fact.kind == Fact::Kind::Spelling && fact.name == "prefix";
      }))
    outcome.seen.tie_to_folders(job.site);
  return outcome;
}

/// As a driver does, so that no build tool takes an old or partial output for this command's.
void remove_failed_output(const Job &job, const Record &record) {
  const Record &culprit = *record.culprit();
  const std::vector<std::string> outputs = declared_outputs(culprit.argv);
  if (!outputs.empty() && !matches(culprit.kind, {"driver", "other", "archive"}) &&
      !llvm::is_contained(named_inputs(culprit.argv), outputs.front()))
    remove_file(path_from(job.site.cwd, outputs.front()));
}

} // namespace

Job make_job(Engine &engine, const Arguments &argv, const std::string &cwd, Environment environment,
             const std::string &output) {
  Job job{engine, {cwd, std::move(environment)}, output};
  if (output.empty())
    job.output = value_of(with_response_files(argv, cwd), "-o");
  const StringRef folder = llvm::sys::path::parent_path(job.output);
  if (!folder.trim("./").empty())
    job.site.root = folder;
  return job;
}

Route route_of(const Job &job, const Arguments &argv) {
  const Arguments words = with_response_files(argv, job.site.cwd);
  if (uses_standard_streams(words) || !unplannable_argument(words).empty() ||
      job.output.starts_with("/dev/null") || argv.size() < 2 ||
      has_piped_response_file(argv, job.site.cwd))
    return Route::Plain;
  if (const Role role = role_of(argv); role.known() && (role.tool != "clang" || argv[1] == "-cc1"))
    return Route::Tool;
  return is_clang(job, argv[0]) ? Route::Driver : Route::Plain;
}

llvm::Expected<Outcome> run_command(Job job, const Arguments &argv, Route route) {
  Engine &engine = job.engine;
  const double started = now();
  const Role role{"command", role_of(argv).tool};
  Key key = command_key(argv, engine.settings.exact ? "exact" : "", engine.witness, job.site);
  std::optional<Outcome> outcome;
  if (route == Route::Driver && !job.keep_files)
    outcome = engine.results.find(key, job.site, [&] { return engine.new_scratch(); });
  if (!outcome) {
    if (llvm::Error error = job.open_scratch())
      return error;
    key.places = {job.site.scratch, job.site.root};
    outcome = route == Route::Driver ? run_planned(job, argv)
              : route == Route::Tool ? run_whole(job, argv, role_of(argv))
                                     : run_whole(job, argv, {"other", role.tool, false, true});
    if (route != Route::Driver)
      outcome->seen.do_not_keep("it is one stage");
    outcome->record.interrupted = engine.interrupt.requested() && !outcome->record.ok();
    engine.results.keep(key, job.site, *outcome, false);
  }
  std::erase_if(outcome->seen.written,
                [&](const std::string &path) { return is_within(path, job.site.scratch); });
  if (!outcome->record.ok())
    remove_failed_output(job, outcome->record);
  describe(*outcome, argv, role, job.site);
  Record &record = outcome->record;
  record.reused = record.stages_run == 0;
  record.started = started;
  record.seconds = now() - started;
  engine.count(record);
  return std::move(*outcome);
}

} // namespace offloadkit

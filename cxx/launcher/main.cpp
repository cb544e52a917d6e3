// offloadkit-launch COMPILER ARGUMENT...: runs one compiler command through the engine.
#include "engine/command.h"
#include "engine/journal.h"

#include <csignal>
#include <cstdio>
#include <unistd.h>

using namespace offloadkit;
using llvm::StringRef;

namespace {

constexpr int wrong_usage = 2;
constexpr size_t failures_kept = 100;

// A signal handler is called with no context.
Interrupt *current_interrupt = nullptr;
volatile sig_atomic_t stopped_by = 0;

void stop_on_signals(Interrupt &interrupt) {
  current_interrupt = &interrupt;
  for (const int number : {SIGINT, SIGTERM, SIGHUP})
    if (signal(number, [](int received) {
          stopped_by = received;
          if (current_interrupt)
            current_interrupt->request();
        }) == SIG_IGN)
      signal(number, SIG_IGN);
}

/// Only those that can matter, since the others may be secret.
std::vector<std::string> variables_asked_for(const Observation &seen,
                                             const Environment &environment) {
  std::vector<std::string> entries;
  for (const auto &[name, value] : environment.variables())
    if (name == "PATH" || is_hidden_input(name) ||
        llvm::any_of(seen.facts, [&name = name](const Fact &fact) {
          return fact.kind == Fact::Kind::Variable && fact.name == name;
        }))
      entries.push_back((llvm::Twine(name) + "=" + value).str());
  return entries;
}

/// Whoever asks for the records looks after the failures too. Otherwise they wait for `repro`.
void keep_record(const Job &job, const Arguments &argv, const std::optional<Outcome> &outcome) {
  const Environment &environment = job.site.environment;
  Record record = outcome ? outcome->record : Record{.kind = "plain", .started = now()};
  record.argv = argv;
  record.cwd = job.site.cwd;
  if (record.outputs.empty() && !job.output.empty())
    record.outputs = {job.output};
  if (const StringRef folder = environment.get("OFFLOADKIT_RECORDS").value_or("");
      !folder.empty()) {
    if (outcome || !job.output.empty())
      Journal(folder.str()).note(job, record, outcome ? &outcome->seen : nullptr);
    return;
  }
  const Journal failures = Journal::of_failures(environment);
  if (!outcome || record.ok())
    return failures.forget(job, record);
  record.variables = variables_asked_for(outcome->seen, environment);
  failures.note(job, record);
  failures.trim(failures_kept);
}

/// The driver writes to a pipe, so it cannot see the terminal. A later option still overrides this.
Arguments with_colours(Arguments argv, const Environment &environment) {
  if (isatty(STDERR_FILENO) && environment.get("TERM").value_or("dumb") != "dumb" &&
      environment.get("NO_COLOR").value_or("").empty())
    argv.insert(argv.begin() + 1, "-fcolor-diagnostics");
  return argv;
}

/// Gives nothing if the command should run as it is.
std::optional<Record> run_through_engine(const Settings &settings, const Arguments &argv,
                                         const Environment &environment) {
  Engine engine(settings);
  stop_on_signals(engine.interrupt);
  // A cache file that is too large must fail to be written, not end the build.
  const auto on_large_file = signal(SIGXFSZ, SIG_IGN);
  const Job job = make_job(engine, argv, working_folder(".", environment), environment);
  std::optional<Outcome> outcome;
  const Route route = route_of(job, argv);
  const bool colours = route == Route::Driver && !settings.exact;
  if (route != Route::Plain)
    outcome = llvm::expectedToOptional(
        run_command(job, colours ? with_colours(argv, environment) : argv, route));
  engine.shared.finish_command(has_any(argv, {"-c", "-S", "-E"}));
  current_interrupt = nullptr;
  if (!stopped_by)
    keep_record(job, argv, outcome);
  if (outcome)
    return std::move(outcome->record);
  signal(SIGXFSZ, on_large_file);
  return std::nullopt;
}

int die_of(int number) {
  signal(number, SIG_DFL);
  raise(number);
  return 128 + number;
}

} // namespace

int main(int argc, char **argv) {
  if (argc < 2 || argv[1][0] == '-') {
    const bool asked = argc > 1 && matches(argv[1], {"-h", "--help"});
    fputs("usage: offloadkit-launch COMPILER ARGUMENT...\n\n"
          "Runs a compiler command as stages, and reuses those whose inputs have not changed.\n"
          "Example: offloadkit-launch icpx -fsycl -c saxpy.cpp -o saxpy.o\n",
          asked ? stdout : stderr);
    return asked ? 0 : wrong_usage;
  }
  const Environment environment = Environment::of_this_process();
  auto settings = Settings::from(environment);
  if (!settings) {
    fprintf(stderr, "offloadkit-launch: %s\n", toString(settings.takeError()).c_str());
    return wrong_usage;
  }
  settings->repeat_crashes = true;
  if (settings->pool.empty())
    settings->makeflags = environment.get("MAKEFLAGS").value_or("");

  // Inside another engine's stage, that engine makes stages of the compiler's programs.
  std::optional<Record> record;
  if (!environment.get(log_variable))
    record = run_through_engine(*settings, {argv + 1, argv + argc}, environment);
  if (stopped_by) {
    record.reset();
    return stopped_by == SIGINT ? 128 + SIGINT : die_of(stopped_by);
  }
  if (!record) {
    execvp(argv[1], argv + 1);
    fprintf(stderr, "offloadkit-launch: %s: %s\n", argv[1], strerror(errno));
    return 127;
  }
  fwrite(record->out.data(), 1, record->out.size(), stdout);
  fflush(stdout);
  fwrite(record->err.data(), 1, record->err.size(), stderr);
  return record->signal ? 128 + record->signal : record->exit_code;
}

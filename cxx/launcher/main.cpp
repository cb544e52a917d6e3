// offloadkit-launch COMPILER ARGUMENT...: runs one compiler command through the engine.
#include "engine/command.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <csignal>
#include <cstdio>
#include <unistd.h>

using namespace offloadkit;

namespace {

constexpr int wrong_usage = 2;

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

/// Gives nothing if the command should run as it is.
std::optional<Record> run_through_engine(const Settings &settings, Arguments argv,
                                         const Environment &environment) {
  Engine engine(settings);
  stop_on_signals(engine.interrupt);
  // A cache file that is too large must fail to be written, not end the build.
  const auto on_large_file = signal(SIGXFSZ, SIG_IGN);
  const Job job = make_job(engine, argv, working_folder(".", environment), environment);
  std::optional<Outcome> outcome;
  const Route route = route_of(job, argv);
  // The driver writes to a pipe, so it cannot see the terminal. A later option still overrides
  // this.
  if (route == Route::Driver && !settings.exact && isatty(STDERR_FILENO) &&
      environment.get("TERM").value_or("dumb") != "dumb" &&
      environment.get("NO_COLOR").value_or("").empty())
    argv.insert(argv.begin() + 1, "-fcolor-diagnostics");
  if (route != Route::Plain)
    outcome = llvm::expectedToOptional(run_command(job, argv, route));
  current_interrupt = nullptr;
  if (outcome)
    return std::move(outcome->record);
  signal(SIGXFSZ, on_large_file);
  return std::nullopt;
}

/// Tells whoever runs many launchers which stage failed, without their having to parse its output.
void leave_record(const std::string &folder, const Record &culprit) {
  const auto text = [](const std::string &bytes) {
    return llvm::json::isUTF8(bytes) ? bytes : llvm::json::fixUTF8(bytes);
  };
  llvm::json::Array argv;
  for (const std::string &argument : culprit.argv)
    argv.push_back(text(argument));
  const llvm::json::Value record = llvm::json::Object{
      {"kind", culprit.kind},           {"tool", text(culprit.tool)},
      {"argv", std::move(argv)},        {"cwd", text(culprit.cwd)},
      {"stdout", text(culprit.out)},    {"stderr", text(culprit.err)},
      {"exit_code", culprit.exit_code}, {"signal", culprit.signal},
      {"timed_out", culprit.timed_out}, {"out_of_memory", culprit.out_of_memory}};
  std::ignore = llvm::sys::fs::create_directories(folder);
  replace_file(llvm::formatv("{0}/{1:f6}-{2}.json", folder, now(), getpid()),
               llvm::formatv("{0}\n", record).str());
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

  std::optional<Record> record =
      run_through_engine(*settings, {argv + 1, argv + argc}, environment);
  if (stopped_by) {
    record.reset();
    return stopped_by == SIGINT ? 128 + SIGINT : die_of(stopped_by);
  }
  if (!record) {
    execvp(argv[1], argv + 1);
    fprintf(stderr, "offloadkit-launch: %s: %s\n", argv[1], strerror(errno));
    return 127;
  }
  if (const auto folder = environment.get("OFFLOADKIT_RECORDS"); folder && !record->ok())
    leave_record(folder->str(), *record->culprit());
  fwrite(record->out.data(), 1, record->out.size(), stdout);
  fflush(stdout);
  fwrite(record->err.data(), 1, record->err.size(), stderr);
  return record->signal ? 128 + record->signal : record->exit_code;
}

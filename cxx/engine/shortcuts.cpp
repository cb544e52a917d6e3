#include "engine/shortcuts.h"

#include "engine/arch_list.h"
#include "engine/embedding.h"
#include "engine/host_codegen.h"
#include "engine/probe.h"
#include "engine/stage_runner.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace offloadkit {
namespace {

bool ignores_choice_of_driver(Probe &probe) {
  const std::string kernel = probe.write(R"(#line 1 "probe"
    template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }
    static const int table[] = {2, 3, 5};
    void run(int *values) { launch<class Kernel>([=] { *values = table[*values]; }); }
  )");
  const Arguments plain{"-fsycl-is-device", "-emit-llvm-bc", "-include", kernel};
  Arguments chosen = plain;
  chosen.emplace_back(new_driver_option);
  return probe.same_output(plain, chosen);
}

/// In a recorded command line, a space within an argument has a backslash before it.
std::string without_outputs(StringRef line) {
  Arguments words(1);
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == ' ')
      words.emplace_back();
    else
      words.back() += line[i] == '\\' ? line.substr(i++, 2) : line.substr(i, 1);
  }
  for (const char *option : {"-o", "-MF", "-MT", "-MQ", "-dumpdir"})
    remove_option(words, option);
  std::erase(words, new_driver_option);
  return llvm::join(words, " ");
}

/// The task's arguments without the choice of offload driver and, in debug info, the output's path.
/// Unchanged in an exact build, and wherever a probe has not shown the change harmless.
Arguments shareable_arguments(const Job &job, const Task &task, Seat &seat) {
  Arguments argv = task.argv;
  if (job.engine.settings.exact || !has_any(argv, {"-fsycl-is-device", "-fsycl-is-host"}))
    return argv;
  if (const auto option = llvm::find(argv, "-dwarf-debug-flags"); argv.end() - option > 1)
    option[1] = without_outputs(option[1]);
  if (task.role.kind == "device-compile" && has_any(argv, {new_driver_option})) {
    seat.reset();
    if (probe_passes(job, argv, "driver", ignores_choice_of_driver))
      std::erase(argv, new_driver_option);
  }
  return argv;
}

/// Nothing if the task cannot be halved, or if its back end has anything to say.
std::optional<Outcome> run_in_halves(const Job &job, const Task &task, Seat &seat) {
  const std::optional<Halves> halves = split_at_ir(job, task, seat);
  if (!halves)
    return std::nullopt;
  Outcome front = reuse_or_run(job, halves->front, seat);
  if (!front.record.ok())
    return front;
  Outcome back = reuse_or_run(job, halves->back, seat);
  if (back.record.interrupted || back.record.timed_out)
    return back;
  if (!back.record.ok() || !back.record.err.empty())
    return std::nullopt;
  std::erase(front.seen.written, halves->back.argv.back());
  front.seen.merge(std::move(back.seen));
  front.record.seconds = back.record.started + back.record.seconds - front.record.started;
  front.record.adopt(std::move(back.record));
  describe(front, task.argv, task.role, job.site);
  return front;
}

/// Nothing if no shortcut applies.
std::optional<Outcome> run_shared(const Job &job, const Task &task, Seat &seat) {
  const Task shared{shareable_arguments(job, task, seat), task.role, task.identity};
  const std::optional<Task> bare = without_device_code(job, shared, seat);
  const Task &chosen = bare ? *bare : shared;
  std::optional<Outcome> outcome = run_in_halves(job, chosen, seat);
  if (!outcome && chosen.argv != task.argv)
    outcome = reuse_or_run(job, chosen, seat);
  if (!bare || !outcome || !outcome->record.ok())
    return outcome;
  if (!embed_device_code(job, task.argv, bare->argv))
    return std::nullopt;
  std::erase(outcome->seen.written, value_of(bare->argv, "-o").str());
  outcome->seen.add_written(value_of(task.argv, "-o").str());
  outcome->seen.stamp_outputs(job.site);
  describe(*outcome, shared.argv, task.role, job.site);
  return outcome;
}

} // namespace

Outcome run_stage(const Job &outer, const Task &task, Seat &seat) {
  Job job = outer;
  job.site.prefix = value_of(task.argv, "-fsycl-unique-prefix=");
  job.site.archs = separable_arch_list(task);
  std::optional<Outcome> shared = run_shared(job, task, seat);
  if (shared && (shared->record.ok() || shared->record.interrupted || shared->record.timed_out))
    return std::move(*shared);
  return reuse_or_run(job, {task.argv, task.role, task.identity + (shared ? " plain" : "")}, seat);
}

} // namespace offloadkit

#include "engine/shortcuts.h"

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

} // namespace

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

bool probe_passes(const Job &job, const Arguments &model, const char *name,
                  bool (*trial)(Probe &)) {
  const std::string question = llvm::join_items(' ', name, model[0], value_of(model, "-triple"));
  return job.engine.probes.get(question, [job, model, trial] {
    Probe probe(job, model);
    return trial(probe);
  });
}

Probe::Probe(const Job &job, const Arguments &model) : job(job), common{model[0], "-cc1"} {
  this->job.priority += 1e6;
  this->job.keep_files = false;
  for (const char *option : {"-triple", "-aux-triple", "-target-cpu"})
    if (const StringRef value = value_of(model, option); !value.empty())
      common.insert(common.end(), {option, value.str()});
}

std::string Probe::write(StringRef text) {
  const std::string path = job.scratch->fresh("probe.h");
  replace_file(path, text);
  return path;
}

std::optional<std::string> Probe::compile(const Arguments &extra, const std::string &ir) {
  const std::string output = job.scratch->fresh("probe.out");
  Arguments argv = common;
  llvm::append_range(argv, extra);
  argv.insert(argv.end(),
              {"-o", output, "-x", ir.empty() ? "c++" : "ir", ir.empty() ? "/dev/null" : ir});
  const Record record = run_stage(job, {argv, {"probe", "clang"}, "probe"}).record;
  return record.ok() && record.err.empty() ? std::optional(output) : std::nullopt;
}

bool Probe::same_output(const Arguments &first, const Arguments &second) {
  const auto one = compile(first), other = compile(second);
  return one && other && read_file(*one) == read_file(*other);
}

} // namespace offloadkit

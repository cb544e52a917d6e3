#include "engine/probe.h"

#include "engine/shortcuts.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace offloadkit {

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

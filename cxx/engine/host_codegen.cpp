#include "engine/host_codegen.h"

#include "engine/probe.h"

#include "llvm/ADT/STLExtras.h"

using llvm::StringRef;

namespace offloadkit {
namespace {

/// Debug info names the target. With the others, the back end needs the source or writes more
/// files.
constexpr StringRef obstacles[] = {"-debug-info-kind=*",
                                   "!-Rno-*",
                                   "-R*",
                                   "-opt-record-*",
                                   "-fsanitize*",
                                   "-fprofile*",
                                   "-fcoverage-m*",
                                   "-coverage-*",
                                   "-fwarn-stack-*",
                                   "-stack-usage-file",
                                   "-fpass-plugin=*",
                                   "-mlink-*",
                                   "-fembed-*",
                                   "-ftime-*",
                                   "-disable-llvm-passes",
                                   "-fopenmp*",
                                   "-fiopenmp*",
                                   "-load",
                                   "-serialize-diagnostic-file"};

Arguments front_of(Arguments argv) {
  const auto action = llvm::find(argv, "-emit-obj");
  *action = "-emit-llvm-bc";
  argv.insert(action + 1, {"-disable-llvm-passes", "-emit-llvm-uselists"});
  return argv;
}

/// Without the preprocessor's options, which is where the targets differ.
Arguments back_of(Arguments argv) {
  for (const char *option :
       {"-D", "-U", "-I", "-isystem", "-iquote", "-internal-isystem", "-internal-externc-isystem",
        "-include", "-include-internal-header", "-include-internal-footer", "-dependency-filter",
        "-dependency-file", "-MT"})
    remove_option(argv, option);
  std::erase_if(argv,
                [](StringRef word) { return matches(word, {"-D*", "-MP", "-sys-header-deps"}); });
  return argv;
}

bool halves_give_the_whole(Probe &probe) {
  const Arguments whole{"-fsycl-is-host", "-O2", "-emit-obj", "-include", probe.write(R"(
    static float square(float x) { return x * x; }
    float norm(const float *x, int n) { float sum = 0; while (n--) sum += square(x[n]); return sum; }
  )")};
  const auto direct = probe.compile(whole), ir = probe.compile(front_of(whole));
  const auto halved = ir ? probe.compile(back_of(whole), *ir) : std::nullopt;
  return direct && halved && read_file(*direct) == read_file(*halved);
}

} // namespace

std::optional<Halves> split_at_ir(const Job &job, const Task &task, Seat &seat) {
  const Arguments &argv = task.argv;
  if (job.engine.settings.exact || task.role.kind != "host-compile" ||
      !has_any(argv, {"-fsycl-is-host"}) || !has_any(argv, {"-emit-obj"}) ||
      !has_any(argv, {"-O1", "-O2", "-O3", "-Os", "-Ofast"}) || has_any(argv, obstacles) ||
      argv.end()[-3] != "-x" || value_of(argv, "-o").empty())
    return std::nullopt;
  seat.reset();
  if (!probe_passes(job, argv, "halves", halves_give_the_whole))
    return std::nullopt;
  const std::string ir = job.scratch->fresh("host.bc");
  Arguments front = front_of(argv), back = back_of(argv);
  llvm::find(front, "-o")[1] = ir;
  back.end()[-2] = "ir";
  back.back() = ir;
  return Halves{{front, task.role, task.identity}, {back, role_of(back), task.identity + " back"}};
}

} // namespace offloadkit

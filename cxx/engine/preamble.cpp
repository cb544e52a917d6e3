#include "engine/preamble.h"

#include "cache/codec.h"
#include "cache/digest.h"
#include "engine/probe.h"
#include "engine/shortcuts.h"
#include "engine/stage_runner.h"
#include "plan/leading_includes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace offloadkit {
namespace {

constexpr const char *header_option = "-include-internal-header";
constexpr const char *sycl_header = "sycl/sycl.hpp";

/// With these, something precedes the source, or the order and the names of its headers show.
constexpr StringRef obstacles[] = {"-include",
                                   "-imacros",
                                   "-include-pch",
                                   "-H",
                                   "-v",
                                   "-fmodule*",
                                   "-plugin*",
                                   "-load",
                                   "-fprofile*",
                                   "-fcoverage-m*",
                                   "-coverage-*",
                                   "-Wsystem-headers",
                                   "-Weverything",
                                   "!-Rno-*",
                                   "-R*",
                                   "-ftime-*",
                                   "-debug-info-macro",
                                   "-header-include-file",
                                   "-opt-record-*",
                                   "-serialize-diagnostic-file"};

/// Beside a precompiled header the compiler ignores the integration header, and with it every
/// kernel's description, unless that is included in the ordinary way. The choice of driver, which
/// only CUDA and HIP code depends on, would be a mismatch with the header.
Arguments using_preamble(Arguments argv, const std::string &preamble) {
  std::erase(argv, new_driver_option);
  llvm::replace(argv, std::string(header_option), std::string("-include"));
  argv.insert(llvm::find(argv, "-include"), {"-include-pch", preamble});
  return argv;
}

bool sees_header_and_footer(Probe &probe) {
  const auto preamble = probe.compile({"-fsycl-is-host", "-emit-pch", "-fno-pch-timestamp"});
  const Arguments plain{"-fsycl-is-host",
                        "-emit-obj",
                        new_driver_option,
                        header_option,
                        probe.write("int header = 1;"),
                        "-include-internal-footer",
                        probe.write("int *footer = &header;")};
  return preamble && probe.same_output(plain, using_preamble(plain, *preamble));
}

/// Adds what the scan read to `seen`, so that an edit between it and the compile is noticed.
bool source_allows(const Job &job, const Arguments &argv, Observation &seen) {
  const ReadFile read = [&](const std::string &path) {
    std::optional<std::string> text = read_file(path_from(job.site.cwd, path));
    if (text)
      seen.add({Fact::Kind::Content, path, digest(*text)});
    return text;
  };
  // -include looks in the working folder first.
  return starts_with_sycl(argv, read) && !read(sycl_header);
}

/// Options such as -fsycl-range-rounding reach <sycl/sycl.hpp> as macros in the integration header,
/// which now comes too late. This text fails unless the compiler has defined them all by itself.
std::string check_of_macros(StringRef header) {
  std::string check;
  for (StringRef line : llvm::split(header, '\n'))
    if (line.consume_front("#define "))
      check += ("#ifndef " + line.split(' ').first + "\n#error\n#endif\n").str();
  return check;
}

Arguments without_dependency_file(Arguments argv) {
  for (const char *option : {"-dependency-file", "-dependency-filter", "-MT"})
    remove_option(argv, option);
  std::erase_if(argv, [](StringRef word) { return matches(word, {"-MP", "-sys-header-deps"}); });
  return argv;
}

/// A compile from a precompiled header would list the headers differently. The preprocessor alone
/// writes the plain compile's dependency file in a twentieth of its time.
Arguments preprocessing_only(Arguments argv) {
  remove_option(argv, "-o");
  llvm::replace(argv, std::string("-emit-obj"), std::string("-Eonly"));
  llvm::replace(argv, std::string("-emit-llvm-bc"), std::string("-Eonly"));
  return argv;
}

Arguments preamble_arguments(const Arguments &compile) {
  Arguments argv = without_dependency_file(compile);
  argv.resize(argv.size() - 3);
  for (const char *option :
       {header_option, "-include-internal-footer", "-fsycl-unique-prefix=", "-main-file-name",
        "-dwarf-debug-flags", "-fembed-offload-object=", "-dumpdir", "-split-dwarf-file",
        "-split-dwarf-output", "-o"})
    remove_option(argv, option);
  std::erase_if(argv, [](StringRef word) {
    return matches(word, {new_driver_option, "-emit-*", "-disable-llvm-passes"});
  });
  argv.insert(argv.end(), {"-emit-pch", "-fno-pch-timestamp", "-fpch-instantiate-templates",
                           "-include", sycl_header, "-x", "c++-header", "/dev/null"});
  return argv;
}

std::string name_of(const Job &job, const Arguments &argv) {
  Encoder encoder;
  encoder(argv, job.site.cwd, job.site.environment.entries());
  return digest(encoder.bytes);
}

/// Null unless it could be had, from the cache or with `build`. It lasts as long as the engine.
std::shared_ptr<const Outcome> obtain(const Job &user, Arguments argv, bool build) {
  Job job{user.engine, {user.site.cwd, user.site.environment}, "", user.priority + 1e3};
  if (llvm::errorToBool(job.open_scratch()))
    return nullptr;
  const std::string identity = name_of(job, argv);
  argv.insert(argv.end() - 3, {"-o", job.scratch->fresh("sycl.pch")});
  const Task task{argv, {"preamble", "clang", false, true}, identity};
  std::optional<Outcome> outcome = build ? run_stage(job, task) : find_stage(job, task);
  if (!outcome || !outcome->record.ok() || !outcome->record.err.empty())
    return nullptr;
  outcome->record.files = job.scratch;
  outcome->seen.written.clear();
  return std::make_shared<const Outcome>(std::move(*outcome));
}

/// Under another's build tool, the only sign that more commands with these flags will come.
bool was_wanted_before(const Job &job, const Arguments &argv) {
  const std::string name = digest(encode(argv)) + ".wanted";
  const bool wanted = job.engine.store.last_use(name).has_value();
  if (!wanted)
    job.engine.store.save(name, true);
  return wanted;
}

bool probe_allows(const Job &job, const Arguments &argv) {
  return probe_passes(job, argv, "preamble", sees_header_and_footer);
}

} // namespace

bool may_use_preamble(const Task &task) {
  const Arguments &argv = task.argv;
  return task.role.kind == "host-compile" && has_any(argv, {header_option}) &&
         has_any(argv, {"-emit-obj", "-emit-llvm-bc"}) && argv.end()[-3] == "-x" &&
         argv.end()[-2] == "c++" && !has_any(argv, obstacles);
}

std::optional<Record> prepare_preamble(const Job &job, const Task &task, bool core_to_spare) {
  Engine &engine = job.engine;
  Observation unused;
  if (engine.settings.exact || !may_use_preamble(task) || !source_allows(job, task.argv, unused))
    return std::nullopt;
  if (job.front_ends && !job.front_ends->one_runs())
    return std::nullopt;
  const Arguments argv = preamble_arguments(task.argv);
  if (!core_to_spare && (job.peers ? job.peers == 1 : !was_wanted_before(job, argv)))
    return std::nullopt;
  bool made = false;
  const auto preamble =
      engine.preambles.get(name_of(job, argv), [&made, job, argv, model = task.argv] {
        made = true;
        return probe_allows(job, model) ? obtain(job, argv, true) : nullptr;
      });
  if (!made || !preamble || preamble->record.reused)
    return std::nullopt;
  Record record = preamble->record;
  record.files.reset();
  record.outputs.clear();
  return record;
}

std::optional<Outcome> attempt_with_preamble(const Job &job, const Task &task, Seat &seat) {
  Observation scanned;
  const std::string header = value_of(task.argv, header_option).str();
  const std::string check = job.scratch->fresh("check.h");
  const std::optional<std::string> text = read_file(path_from(job.site.cwd, header));
  if (!text || !source_allows(job, task.argv, scanned) ||
      !replace_file(check, check_of_macros(*text)))
    return std::nullopt;
  seat.reset();
  const Arguments argv = preamble_arguments(task.argv);
  const std::string name = name_of(job, argv);
  const auto preamble =
      job.engine.preambles.has(name)
          ? job.engine.preambles.get(name, [] { return std::shared_ptr<const Outcome>(); })
          : obtain(job, argv, false);
  if (!preamble || !probe_allows(job, task.argv))
    return std::nullopt;

  const std::string &file = preamble->record.outputs.front();
  Arguments faster = using_preamble(without_dependency_file(task.argv), file);
  faster.insert(llvm::find(faster, "-include"), {"-include", check});
  Outcome outcome = attempt(job, {faster, task.role, task.identity}, seat);
  const Record &record = outcome.record;
  // A diagnostic from inside the precompiled headers names another chain of includes.
  const StringRef said = record.err;
  if (!record.interrupted && !record.timed_out &&
      (!record.ok() || said.contains("<built-in>") || said.contains(header) ||
       said.contains("/sycl/")))
    return std::nullopt;
  if (record.ok() && has_any(task.argv, {"-dependency-file"})) {
    Outcome listed = attempt(job, {preprocessing_only(task.argv), task.role, task.identity}, seat);
    if (!listed.record.ok())
      return std::nullopt;
    outcome.record.seconds += listed.record.seconds;
    outcome.record.run_seconds += listed.record.run_seconds;
    outcome.seen.merge(std::move(listed.seen));
  }
  std::erase_if(outcome.seen.facts, [&](const Fact &fact) {
    return fact.name == check || is_within(fact.name, preamble->record.files->path());
  });
  outcome.record.shortcut = "preamble";
  outcome.seen.merge(preamble->seen);
  outcome.seen.merge(std::move(scanned));
  return outcome;
}

} // namespace offloadkit

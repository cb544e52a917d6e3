#include "engine/attempt.h"

#include "engine/shortcuts.h"
#include "run/process.h"
#include "run/relay.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

using llvm::StringRef;

namespace offloadkit {
namespace {

constexpr StringRef memory_messages[] = {"out of memory",    "Cannot allocate memory",
                                         "bad_alloc",        "Memory allocation failure",
                                         "memory exhausted", "failed to map segment"};
constexpr StringRef machine_messages[] = {
    "No space left",       "Disk quota exceeded",   "File too large",
    "Too many open files", "Input/output error",    "Resource temporarily unavailable",
    "Permission denied",   "Read-only file system", "Stale file handle",
    "Text file busy",      "unable to execute",     "PLEASE submit a bug report"};

bool says(const Record &record, llvm::ArrayRef<StringRef> messages) {
  return llvm::any_of(messages, [&](StringRef message) {
    return StringRef(record.err).contains_insensitive(message) ||
           StringRef(record.out).contains_insensitive(message);
  });
}

/// Some tools do not check their writes, and end well with half an output.
bool is_full(const std::string &folder) {
  struct statvfs disk{};
  return statvfs(folder.c_str(), &disk) == 0 && disk.f_blocks &&
         disk.f_bfree * disk.f_frsize < (1 << 20);
}

bool is_limited(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

void judge(const Site &site, const Task &task, Outcome &outcome) {
  auto &[record, seen] = outcome;
  if (!task.role.known())
    seen.do_not_keep(task.role.tool + " is not a known program");
  if (const StringRef argument = unrepeatable_argument(task.argv); !argument.empty())
    seen.do_not_keep("it has the option " + argument.str());
  // The programs that look for GPUs go by what no trace shows.
  if (llvm::any_of(seen.facts, [](const Fact &fact) {
        return fact.kind == Fact::Kind::Target && fact.name.ends_with("-arch");
      }))
    seen.distrust("it asks which GPUs this machine has");
  if (is_full(site.scratch) || is_full(path_from(site.cwd, site.root)))
    seen.distrust("the disk is full");
  if (record.ok() && task.role.kind == "question")
    return;
  if (record.ok()) {
    for (const std::string &output : declared_outputs(task.argv))
      if (const std::string path = path_from(site.cwd, output);
          !is_within(output, site.scratch) && llvm::sys::fs::is_regular_file(path) &&
          llvm::none_of(seen.written, [&](const std::string &file) {
            return llvm::sys::fs::equivalent(path_from(site.cwd, file), path);
          }))
        seen.distrust("it was not seen to write " + output);
    return;
  }
  // A shell between us and the tool reports a signal as 128 more than its number.
  const bool killed = record.signal == SIGKILL || record.exit_code == 128 + SIGKILL;
  record.out_of_memory = record.children.empty() && !record.interrupted && !record.timed_out &&
                         (killed || says(record, memory_messages));
  if (record.signal || (record.exit_code >= 126 && record.exit_code <= 128 + SIGSYS) ||
      record.out_of_memory || says(record, machine_messages) || is_limited(RLIMIT_AS) ||
      is_limited(RLIMIT_DATA))
    seen.distrust("the machine may have caused its failure");
}

/// Compilers spend much of their time on page faults and TLB misses in a heap that only grows.
Environment tuned(const Environment &environment, const Role &role) {
  if (!matches(role.kind, {"device-compile", "host-compile", "preamble", "device-assemble"}))
    return environment;
  return environment.with_first(
      "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=0x2000000:"
                        "glibc.malloc.trim_threshold=0x40000000:glibc.malloc.tcache_count=2000");
}

/// One run of a program, together with the stages that it starts.
class Run {
public:
  Run(const Job &job, const Task &task, Seat &seat) : job(job), task(task), seat(seat) {}

  Outcome perform(const Tracer &tracer) {
    const Site &site = job.site;
    Process process{
        .argv = task.argv, .cwd = site.cwd, .time_limit = job.engine.settings.time_limit};
    for (const std::string &place : site.environment.search(task.argv[0], site.cwd))
      seen.add(job.engine.witness.observe(Fact::Kind::Type, process.program = place, site));
    if (process.program != task.argv[0])
      seen.add(job.engine.witness.observe(Fact::Kind::Variable, "PATH", site));

    std::optional<Relay> relay;
    if (task.role.starts_stages)
      process.relay =
          &relay.emplace([&](Request request) { return serve(tracer, std::move(request)); });
    process.environment =
        tracer.attach(tuned(site.environment, task.role).with({{"TMPDIR", site.scratch}}), trace,
                      site.cwd, relay ? relay->address() : "");
    Record record = run_process(process, job.engine.interrupt);
    relay.reset();

    read_trace();
    seen.end_program();
    seen.stamp_outputs(site);
    if (task.role.front_end && has_any(task.argv, {"-include-pch", "-include", "-fmodule-file=*"}))
      seen.add_probed_contents(job.engine.witness, site);
    record.run_seconds = record.seconds;
    for (const Record &child : children)
      record.run_seconds = std::max(0.0, record.run_seconds - child.seconds);
    for (Record &child : children)
      record.adopt(std::move(child));
    return {std::move(record), std::move(seen)};
  }

private:
  void read_trace() {
    seen.add_uses(trace.take(), task.role.front_end, job.engine.witness, job.site);
  }

  std::optional<Record> serve(const Tracer &tracer, Request request) {
    Task child{request.argv, role_of(request.argv)};
    if (!child.role.known() || request.program != request.argv[0] ||
        uses_standard_streams(request.argv) ||
        !llvm::sys::fs::equivalent(request.cwd, job.site.cwd))
      return std::nullopt;
    Job inner = job;
    inner.site.environment = tracer.detach(std::move(request.variables));
    // A link that has begun holds memory and temporary files until it ends.
    inner.priority += 1e6;

    std::unique_lock lock(mutex);
    read_trace();
    child.identity =
        task.identity + " " + child.role.kind + std::to_string(started[child.role.kind]++);
    ++in_flight;
    Seat lent = std::exchange(seat, std::nullopt);
    lock.unlock();
    Outcome outcome = run_stage(inner, child, lent);
    lock.lock();
    // Holding a place while another child waits for one could block both for good.
    if (--in_flight == 0 && lent)
      seat = std::move(lent);
    // The child's variables follow from this program's, which are the ones that can be checked.
    for (Fact &fact : outcome.seen.facts)
      if (fact.kind == Fact::Kind::Variable)
        fact = job.engine.witness.observe(fact.kind, fact.name, job.site);
    seen.merge(std::move(outcome.seen));
    return children.emplace_back(std::move(outcome.record));
  }

  const Job &job;
  const Task &task;
  std::mutex mutex;
  Seat &seat;
  Trace trace;
  Observation seen;
  std::vector<Record> children;
  llvm::StringMap<unsigned> started;
  unsigned in_flight = 0;
};

Outcome attempt_once(const Job &job, const Task &task, const Tracer &tracer, Seat &seat) {
  Outcome outcome;
  if (seat)
    outcome = Run(job, task, seat).perform(tracer);
  Record &record = outcome.record;
  if (!seat && job.engine.interrupt.requested()) {
    record.interrupted = true;
    record.signal = SIGINT;
  }
  judge(job.site, task, outcome);
  if (record.signal) {
    // Not everything that it wrote is ours to remove: a script may have edited a source.
    std::vector<std::string> partial = declared_outputs(task.argv);
    llvm::append_range(partial, outcome.seen.created);
    for (const std::string &path : outcome.seen.written)
      if (llvm::any_of(partial, [&](const std::string &own) {
            return path_from(job.site.cwd, own) == path_from(job.site.cwd, path);
          }))
        remove_file(path_from(job.site.cwd, path));
  }
  return outcome;
}

} // namespace

Outcome attempt(const Job &job, const Task &task, Seat &seat) {
  Workshop &workshop = llvm::cantFail(job.engine.workshop());
  const Pool::Claim claim = [&](uint64_t budget) {
    return job.engine.history.claim(task.identity, task.argv, task.role, budget);
  };
  if (!seat || !seat->resize(claim)) {
    seat.reset();
    seat = workshop.pool.acquire(job.priority, claim);
  }
  Outcome outcome = attempt_once(job, task, workshop.tracer, seat);
  if (outcome.record.out_of_memory && seat && seat->had_company()) {
    seat.reset();
    seat = workshop.pool.acquire(1e12, [](uint64_t) { return Pool::everything; });
    outcome = attempt_once(job, task, workshop.tracer, seat);
    outcome.record.reason = "it ran out of memory beside other stages, and was tried again alone";
    seat.reset();
  }
  return outcome;
}

} // namespace offloadkit

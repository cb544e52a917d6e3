#include "engine/build.h"

#include "cache/codec.h"
#include "cache/digest.h"
#include "engine/command.h"
#include "engine/receipts.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <queue>
#include <thread>
#include <unistd.h>

namespace fs = llvm::sys::fs;

namespace offloadkit {
namespace {

/// The flags of a command, without its files and its choice of driver.
std::string flags_of(const Command &command) {
  Arguments argv = command.argv;
  for (const std::string &file : named_inputs(command.argv))
    std::erase(argv, file);
  remove_option(argv, "-o");
  std::erase(argv, new_driver_option);
  return digest(encode(argv));
}

/// What the commands with one folder and one set of variables have in common.
struct Setting {
  std::string cwd;
  Environment environment;
  std::string fingerprint;
};

class Builder {
public:
  Builder(Engine &engine, const std::vector<Command> &commands, const std::string &folder,
          const Progress &progress)
      : engine(engine), commands(commands), progress(progress),
        receipts(folder + Receipts::file_name), nodes(commands.size()), records(commands.size()) {
    for (size_t position = commands.size(); position-- > 0;) {
      Node &node = nodes[position];
      const Receipt *receipt = receipts.find(output_of(position));
      node.chain += receipt ? receipt->seconds : 1;
      node.waiting = commands[position].needs.size();
      for (const size_t need : commands[position].needs) {
        nodes[need].users.push_back(position);
        nodes[need].chain = std::max(nodes[need].chain, node.chain);
      }
      if (!node.waiting)
        unchecked.push_back(position);
    }
  }

  llvm::Expected<std::vector<std::optional<Record>>> run() {
    // Commands wait for their twins and for preambles without a place, so more must be under way.
    const size_t window = 3 * size_t(engine.settings.jobs) + 2;
    for (;;) {
      while (!unchecked.empty())
        check(unchecked.pop_back_val());
      while (!stale.empty() && running.size() < window && !engine.interrupt.requested())
        start();
      if (running.empty())
        break;
      collect();
    }
    receipts.save();
    if (!fault.empty())
      return llvm::createStringError(fault);
    return std::move(records);
  }

private:
  struct Node {
    std::vector<size_t> users;
    size_t waiting = 0;
    /// The seconds from its start to the end of the longest chain that needs it.
    double chain = 0;
    bool blocked = false;
    std::string fingerprint, flags;
  };

  const Setting &setting_of(const Command &command) {
    const auto [entry, is_new] = settings.try_emplace({command.cwd, command.variables});
    if (is_new) {
      const Environment environment = inherited.with(command.variables);
      const std::string cwd = working_folder(command.cwd, environment);
      Encoder encoder;
      encoder(cwd, hidden_inputs(environment), processor(), engine.settings.exact);
      entry->second = {cwd, environment, encoder.bytes};
    }
    return entry->second;
  }

  std::string output_of(size_t position) const {
    return path_from(commands[position].cwd, commands[position].output);
  }

  Job job_of(size_t position) {
    const Command &command = commands[position];
    const Setting &setting = setting_of(command);
    return make_job(engine, command.argv, setting.cwd, setting.environment, command.output);
  }

  void check(size_t position) {
    const Command &command = commands[position];
    Node &node = nodes[position];
    const std::string output = output_of(position);
    const Receipt *receipt = receipts.find(output);
    if (node.blocked) {
      // Left in place, the binary of an earlier build would pass for this one's.
      if (!engine.interrupt.requested())
        unlink(output.c_str());
      return release(position, false);
    }
    Encoder encoder;
    encoder(command.argv, setting_of(command).fingerprint);
    node.fingerprint = digest(encoder.bytes);
    const Site site = job_of(position).site;
    if (!receipt || receipt->command != node.fingerprint ||
        !receipts.holds(*receipt, engine.witness, site)) {
      node.flags = flags_of(command);
      ++peers[node.flags];
      stale.emplace(node.chain, commands.size() - position);
      return;
    }
    records[position] = Record{.kind = "command",
                               .tool = role_of({command.argv[0]}).tool,
                               .argv = command.argv,
                               .cwd = site.cwd,
                               .out = receipt->out,
                               .err = receipt->err,
                               .outputs = {output},
                               .reused = true,
                               .started = now(),
                               .saved_seconds = receipt->seconds,
                               .peak_memory = receipt->peak_memory,
                               .stages_reused = receipt->stages};
    release(position, true);
  }

  void start() {
    const size_t position = commands.size() - stale.top().second;
    stale.pop();
    Job job = job_of(position);
    job.priority = nodes[position].chain;
    job.peers = std::max(job.peers, peers[nodes[position].flags]);
    progress.report(position, nullptr);
    running[position] = std::async(std::launch::async, [this, position, job] {
      llvm::Expected<Outcome> outcome = make(job, commands[position]);
      const std::lock_guard lock(mutex);
      ended.push_back(position);
      something_ended.notify_one();
      return outcome;
    });
  }

  static llvm::Expected<Outcome> make(const Job &job, const Command &command) {
    const std::string output = path_from(job.site.cwd, command.output);
    if (const std::error_code error = fs::create_directories(llvm::sys::path::parent_path(output)))
      return llvm::createFileError(llvm::sys::path::parent_path(output), error);
    // An archiver would add to it, and a failure would leave it looking current.
    unlink(output.c_str());
    auto outcome = run_command(job, command.argv, route_of(job, command.argv));
    if (!outcome)
      return outcome;
    Witness &witness = job.engine.witness;
    witness.forget(output);
    Observation &seen = outcome->seen;
    std::erase_if(seen.facts, [](const Fact &fact) { return fact.kind == Fact::Kind::Spelling; });
    seen.add_written(command.output);
    for (const std::string &path : seen.written) {
      witness.forget(path_from(job.site.cwd, path));
      if (Fact fact = witness.observe(Fact::Kind::Content, path, job.site); !fact.value.empty())
        seen.facts.push_back(std::move(fact));
    }
    return outcome;
  }

  void collect() {
    std::unique_lock lock(mutex);
    something_ended.wait_for(lock, std::chrono::milliseconds(50), [&] { return !ended.empty(); });
    const std::vector<size_t> positions = std::exchange(ended, {});
    lock.unlock();
    progress.poll();
    for (const size_t position : positions) {
      llvm::Expected<Outcome> outcome = running.extract(position).mapped().get();
      if (!outcome) {
        fault = toString(outcome.takeError());
        engine.interrupt.request();
        continue;
      }
      const bool ok = outcome->record.ok();
      receipts.set(output_of(position),
                   ok && outcome->seen.complete ? nodes[position].fingerprint : "", *outcome);
      progress.report(position, &records[position].emplace(std::move(outcome->record)));
      release(position, ok);
    }
  }

  void release(size_t position, bool ok) {
    for (const size_t user : nodes[position].users) {
      nodes[user].blocked |= !ok;
      if (--nodes[user].waiting == 0)
        unchecked.push_back(user);
    }
  }

  Engine &engine;
  const std::vector<Command> &commands;
  const Progress &progress;
  Receipts receipts;
  const Environment inherited = Environment::of_this_process();
  std::map<std::pair<std::string, Variables>, Setting> settings;
  std::vector<Node> nodes;
  std::vector<std::optional<Record>> records;
  llvm::SmallVector<size_t> unchecked;
  /// The longest chain first, and among equals the earliest command.
  std::priority_queue<std::pair<double, size_t>> stale;
  llvm::StringMap<unsigned> peers;
  std::string fault;

  std::mutex mutex;
  std::condition_variable something_ended;
  std::vector<size_t> ended;
  std::map<size_t, std::future<llvm::Expected<Outcome>>> running;
};

} // namespace

llvm::Expected<std::vector<std::optional<Record>>> build(Engine &engine,
                                                         const std::vector<Command> &commands,
                                                         const std::string &folder,
                                                         const Progress &progress) {
  for (const auto &[position, command] : llvm::enumerate(commands))
    if (command.argv.empty() || command.output.empty() ||
        llvm::any_of(command.needs, [limit = position](size_t need) { return need >= limit; }))
      return llvm::createStringError(
          "a command needs arguments, an output, and only earlier commands");
  std::ignore = fs::create_directories(folder);
  const Descriptor lock = Descriptor::open(folder + "/.offloadkit-lock", O_RDWR | O_CREAT);
  if (!lock)
    return llvm::createFileError(folder, llvm::errnoAsErrorCode());
  while (!lock.lock(0, false) && errno == EAGAIN && !engine.interrupt.requested()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    progress.poll();
  }
  if (engine.interrupt.requested())
    return std::vector<std::optional<Record>>(commands.size());
  engine.witness.take_snapshot();
  return Builder(engine, commands, folder, progress).run();
}

} // namespace offloadkit

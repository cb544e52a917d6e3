// What the commands of one build, launcher or plan share. Safe to use from many threads.
#pragma once

#include "cache/shared_cache.h"
#include "engine/history.h"
#include "engine/settings.h"
#include "run/pool.h"

namespace offloadkit {

/// What is needed only once something has to run.
struct Workshop {
  std::shared_ptr<Scratch> scratch;
  Tracer tracer;
  Pool pool;
};

class Engine {
public:
  explicit Engine(Settings settings);
  /// Adds this engine's work to the cache's statistics, and evicts if need be.
  ~Engine();

  llvm::Expected<Workshop &> workshop();
  /// Null if there is no room for one.
  std::shared_ptr<Scratch> new_scratch();
  void count(const Record &record);

  const Settings settings;
  Interrupt interrupt;
  Store store;
  Witness witness{store};
  Results results{store, witness};
  SharedCache shared{settings.sharing, settings.exact, store, witness, interrupt};
  History history{store, results};
  Once<bool> probes;
  Once<std::shared_ptr<const Outcome>> preambles;

private:
  std::mutex mutex;
  std::unique_ptr<Workshop> opened;
  Tally work;
};

/// One command in an engine.
struct Job {
  Engine &engine;
  Site site;
  /// As the command spells it. Empty if the driver chooses it.
  std::string output;
  double priority = 0;
  /// How many commands with the same flags are to run, this one included. 0 if unknown.
  unsigned peers = engine.settings.peers;
  /// Has each stage inside another keep its files, which the outer one would delete.
  bool keep_files = false;
  std::shared_ptr<Scratch> scratch;
  /// Null unless the shared cache may spare the command its front ends.
  std::shared_ptr<FrontEndWatch> front_ends;

  /// Gives the job a folder of its own for temporary files.
  llvm::Error open_scratch();
};

/// The folder as compilers will spell it: $PWD if that names it, else with links resolved.
std::string working_folder(llvm::StringRef folder, const Environment &environment);

} // namespace offloadkit

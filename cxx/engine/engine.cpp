#include "engine/engine.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <sys/resource.h>

namespace offloadkit {
namespace {

/// The usual limit of 1024 is too few for the pipes and locks of a large machine's stages.
void allow_open_files(rlim_t count) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= count)
    return;
  limit.rlim_cur = std::min(count, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
}

} // namespace

Engine::Engine(Settings settings)
    : settings(std::move(settings)),
      store(this->settings.cache ? this->settings.cache_folder : "", this->settings.cache_limit) {}

Engine::~Engine() {
  work.shared = shared.settle();
  if (opened || work.stages_reused)
    store.account(work);
}

llvm::Expected<Workshop &> Engine::workshop() {
  const std::lock_guard lock(mutex);
  if (!opened) {
    auto scratch = Scratch::create(Environment::of_this_process());
    if (!scratch)
      return scratch.takeError();
    allow_open_files(512 + 32 * rlim_t(settings.jobs));
    const bool own_pool = !settings.pool.empty();
    const std::string pool =
        own_pool ? settings.pool
                 : path_from(llvm::sys::path::parent_path((*scratch)->path()), "pool");
    const Pool::Limits limits{settings.jobs, settings.memory, own_pool, settings.makeflags};
    opened.reset(new Workshop{*scratch, {}, {pool, limits, interrupt}});
  }
  return *opened;
}

std::shared_ptr<Scratch> Engine::new_scratch() {
  Job job{*this};
  llvm::consumeError(job.open_scratch());
  return job.scratch;
}

void Engine::count(const Record &record) {
  const std::lock_guard lock(mutex);
  work.stages_run += record.stages_run;
  work.stages_reused += record.stages_reused;
  work.saved_seconds += record.saved_seconds;
}

llvm::Error Job::open_scratch() {
  auto workshop = engine.workshop();
  if (!workshop)
    return workshop.takeError();
  if (llvm::Error error = workshop->scratch->nested().moveInto(scratch))
    return error;
  site.scratch = scratch->path();
  return llvm::Error::success();
}

std::string working_folder(llvm::StringRef folder, const Environment &environment) {
  const llvm::StringRef logical = environment.get("PWD").value_or("");
  if (logical.starts_with("/") && llvm::sys::fs::equivalent(logical, folder))
    return logical.str();
  llvm::SmallString<256> real;
  return llvm::sys::fs::real_path(folder, real) ? folder.str() : real.str().str();
}

} // namespace offloadkit

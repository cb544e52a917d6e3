#include "engine/journal.h"

#include "cache/codec.h"
#include "cache/digest.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"

namespace fs = llvm::sys::fs;

namespace offloadkit {

void fields(auto &codec, Record &r) {
  codec(r.kind, r.tool, r.argv, r.cwd, r.variables, r.exit_code, r.signal, r.timed_out,
        r.out_of_memory, r.out, r.err, r.outputs, r.reused, r.reason, r.shortcut, r.started,
        r.seconds, r.run_seconds, r.saved_seconds, r.peak_memory, r.children, r.stages_run,
        r.stages_reused);
}

namespace {

constexpr const char *suffix = ".record";

/// Oldest first.
std::vector<std::string> files_in(const std::string &folder) {
  std::vector<std::pair<llvm::sys::TimePoint<>, std::string>> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end && !error;
       entry.increment(error))
    if (const auto status = entry->status(); status && entry->path().ends_with(suffix))
      found.emplace_back(status->getLastModificationTime(), entry->path());
  llvm::sort(found);
  const auto paths = llvm::make_second_range(found);
  return {paths.begin(), paths.end()};
}

} // namespace

Journal Journal::of_failures(const Environment &environment) {
  const auto folder = llvm::expectedToOptional(users_folder(environment));
  return Journal(folder ? *folder + "/failures" : "");
}

std::string Journal::path(const Job &job, const Record &record) const {
  Encoder subject;
  subject(job.site.cwd, job.output.empty() ? record.argv : Arguments{job.output});
  return folder + "/" + digest(subject.bytes) + suffix;
}

void Journal::note(const Job &job, const Record &record) const {
  if (!folder.empty() && !fs::create_directories(folder))
    replace_file(path(job, record), encode(record, suffix));
}

void Journal::forget(const Job &job, const Record &record) const {
  if (!folder.empty())
    remove_file(path(job, record));
}

void Journal::trim(size_t count) const {
  const std::vector<std::string> files = files_in(folder);
  for (size_t i = 0; i + count < files.size(); ++i)
    remove_file(files[i]);
}

std::vector<Record> Journal::read() const {
  std::vector<Record> records;
  for (const std::string &file : files_in(folder))
    if (std::optional<Record> record = decode<Record>(read_file(file), suffix))
      records.push_back(std::move(*record));
  // The times of files are too coarse to tell a link from the compile just before it.
  llvm::stable_sort(records, [](const Record &a, const Record &b) {
    return a.started + a.seconds < b.started + b.seconds;
  });
  return records;
}

} // namespace offloadkit

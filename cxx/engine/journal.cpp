#include "engine/journal.h"

#include "cache/codec.h"
#include "cache/digest.h"
#include "cache/key.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"

namespace fs = llvm::sys::fs;

namespace offloadkit {

namespace {

constexpr const char *suffix = ".record";

struct Page {
  Record record;
  /// Whether the output stays right while the facts hold and the hidden inputs are the same.
  bool lasting = false;
  std::vector<Fact> facts;
  std::string hidden;
};

void fields(auto &codec, Page &page) { codec(page.record, page.lasting, page.facts, page.hidden); }

void mark_up_to_date(Record &record) {
  record.stages_reused += std::exchange(record.stages_run, 0);
  record.seconds = record.run_seconds = record.saved_seconds = 0;
  record.reused = true;
  record.reason.clear();
  record.children.clear();
}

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

void Journal::note(const Job &job, const Record &record, const Observation *seen) const {
  Page page{record, seen && seen->complete && record.ok()};
  if (page.lasting) {
    page.hidden = digest(hidden_inputs(job.site.environment));
    llvm::copy_if(seen->facts, std::back_inserter(page.facts),
                  [](const Fact &fact) { return fact.kind != Fact::Kind::Spelling; });
  }
  if (!folder.empty() && !fs::create_directories(folder))
    replace_file(path(job, record), encode(page, suffix));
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

std::vector<Record> Journal::read(double since) const {
  std::vector<Record> records;
  for (const std::string &file : files_in(folder))
    if (std::optional<Page> page = decode<Page>(read_file(file), suffix))
      records.push_back(std::move(page->record));
  // The times of files are too coarse to tell a link from the compile just before it.
  llvm::stable_sort(records, [](const Record &a, const Record &b) {
    return a.started + a.seconds < b.started + b.seconds;
  });
  for (Record &record : records)
    if (record.started < since && record.ok())
      mark_up_to_date(record);
  return records;
}

std::vector<Record> Journal::expire(Witness &witness, const Environment &environment) const {
  const std::string hidden = digest(hidden_inputs(environment));
  std::vector<Record> expired;
  for (const std::string &file : files_in(folder)) {
    std::optional<Page> page = decode<Page>(read_file(file), suffix);
    if (!page)
      continue;
    const Site site{page->record.cwd, environment};
    if (page->lasting && page->hidden == hidden &&
        llvm::all_of(page->facts, [&](Fact &fact) { return witness.holds(fact, site); }))
      continue;
    expired.push_back(std::move(page->record));
    remove_file(file);
  }
  return expired;
}

} // namespace offloadkit

#include "run/record.h"

#include <algorithm>
#include <chrono>

namespace offloadkit {

const Record *Record::culprit() const {
  if (ok())
    return nullptr;
  for (const Record &child : children)
    // Tools ask whether a file has device code by seeing whether a listing of it fails.
    if (!child.ok() && child.kind != "list")
      return child.culprit();
  return this;
}

void Record::adopt(Record child) {
  stages_run += child.stages_run;
  stages_reused += child.stages_reused;
  run_seconds += child.run_seconds;
  saved_seconds += child.saved_seconds;
  peak_memory = std::max(peak_memory, child.peak_memory);
  children.push_back(std::move(child));
}

double now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

} // namespace offloadkit

// One result as the store holds it. Its paths and texts are abstract: see Places.
#pragma once

#include "cache/fact.h"
#include "run/record.h"

namespace offloadkit {

struct StoredFile {
  std::string path, blob;
  bool executable = false, table = false;
};

void fields(auto &codec, StoredFile &file) {
  codec(file.path, file.blob, file.executable, file.table);
}

struct Ending {
  std::string kind, tool;
  std::vector<std::string> argv;
  int exit_code = 0;
  std::string out, err;
};

void fields(auto &codec, Ending &ending) {
  codec(ending.kind, ending.tool, ending.argv, ending.exit_code, ending.out, ending.err);
}

struct Entry {
  std::vector<Fact> facts;
  std::vector<StoredFile> outputs;
  Ending ending;
  double seconds = 0;
  uint64_t peak_memory = 0;
  unsigned stages = 0;
  /// Of a failure: the innermost stage that failed, and its temporary inputs.
  Ending culprit;
  std::vector<StoredFile> evidence;
};

void fields(auto &codec, Entry &entry) {
  codec(entry.facts, entry.outputs, entry.ending, entry.seconds, entry.peak_memory, entry.stages,
        entry.culprit, entry.evidence);
}

} // namespace offloadkit

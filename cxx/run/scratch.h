// A private folder for temporary files, removed with the last pointer to it.
//
// The folders of a process that was killed are removed by the next one that makes a folder.
#pragma once

#include "run/descriptor.h"
#include "run/environment.h"

#include "llvm/Support/Error.h"

#include <atomic>
#include <memory>

namespace offloadkit {

/// The user's private folder under TMPDIR, which holds all the others.
llvm::Expected<std::string> users_folder(const Environment &environment);

class Scratch : public std::enable_shared_from_this<Scratch> {
public:
  static llvm::Expected<std::shared_ptr<Scratch>> create(const Environment &environment);
  /// A folder inside this one, with a life of its own.
  llvm::Expected<std::shared_ptr<Scratch>> nested();
  Scratch(std::string path, Descriptor lock, std::shared_ptr<Scratch> parent)
      : folder(std::move(path)), lock(std::move(lock)), parent(std::move(parent)) {}
  ~Scratch();

  const std::string &path() const { return folder; }
  /// A path in the folder that has not been given out before, and ends with `name`.
  std::string fresh(llvm::StringRef name);

private:
  std::string folder;
  Descriptor lock;
  std::shared_ptr<Scratch> parent;
  std::atomic<unsigned> names = 0;
};

} // namespace offloadkit

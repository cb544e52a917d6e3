// A client of the jobserver that Make or Ninja offers through MAKEFLAGS.
//
// A command may run one program on the place that it was started with, and one more for each token
// that it holds. Both of Make's kinds are joined: a named pipe, and a pair of descriptors.
#pragma once

#include "run/descriptor.h"

#include <memory>

namespace offloadkit {

class Jobserver {
public:
  /// Null if `makeflags` sets no limit. One that cannot be reached, like -j1, has no tokens.
  static std::unique_ptr<Jobserver> join(llvm::StringRef makeflags);
  explicit Jobserver(Descriptor pipe) : pipe(std::move(pipe)) {}
  ~Jobserver() { hold(0); }

  /// Takes or gives back tokens until it has `count`. It never waits for one.
  bool hold(size_t count);

private:
  Descriptor pipe;
  /// Make wants back the very bytes that it gave.
  std::string tokens;
};

} // namespace offloadkit

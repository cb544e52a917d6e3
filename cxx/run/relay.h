// The engine's end of trace/relay.cpp: receives the programs that a stage wants to start.
#pragma once

#include "run/descriptor.h"
#include "run/environment.h"
#include "run/record.h"

#include <atomic>
#include <functional>
#include <future>

namespace offloadkit {

struct Request {
  std::string cwd, program;
  std::vector<std::string> argv;
  Variables variables;
};

std::optional<Request> parse_request(llvm::StringRef bytes);

class Relay {
public:
  /// Runs a request as a stage, or returns nothing to have the program start as it would have.
  /// Each call has a thread of its own, since a stage may start several programs at once.
  using Handler = std::function<std::optional<Record>(Request)>;

  explicit Relay(Handler handler);
  /// The socket's name, or empty if there could be no socket.
  const std::string &address() const { return name; }
  /// Readable when `accept` has work.
  int descriptor() const { return listener.get(); }
  void accept();
  bool busy() const { return active > 0; }

private:
  void serve(const Descriptor &connection, int requester);

  Handler handler;
  Descriptor listener;
  std::string name;
  std::atomic<int> active = 0;
  /// Last, so that the threads end before the rest does.
  std::vector<std::future<void>> threads;
};

} // namespace offloadkit

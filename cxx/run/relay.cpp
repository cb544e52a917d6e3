#include "run/relay.h"

#include "trace/protocol.h"

#include "llvm/ADT/SmallVector.h"

#include <csignal>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

using llvm::StringRef;

namespace offloadkit {
namespace {

/// What a child inherits, and a stage that the engine starts would not get from its requester.
std::string inheritance(pid_t pid) {
  const std::string status = read_file("/proc/" + std::to_string(pid) + "/status").value_or("");
  std::string result = StringRef(status).split("Umask:").second.split('\n').first.str();
  for (const auto resource : {RLIMIT_AS, RLIMIT_CPU, RLIMIT_DATA, RLIMIT_FSIZE, RLIMIT_STACK}) {
    rlimit limit{};
    prlimit(pid, resource, nullptr, &limit);
    result += " " + std::to_string(limit.rlim_cur);
  }
  return result;
}

} // namespace

std::optional<Request> parse_request(StringRef bytes) {
  llvm::SmallVector<StringRef> fields;
  bytes.split(fields, '\0');
  fields.pop_back();
  size_t count = 0;
  if (fields.size() < 4 || fields[2].getAsInteger(10, count) || !count || count > fields.size() - 3)
    return std::nullopt;
  const auto *arguments = fields.begin() + 3;
  Request request{fields[0].str(), fields[1].str(), {arguments, arguments + count}};
  for (const auto *entry = arguments + count; entry != fields.end(); ++entry)
    request.variables.emplace(entry->split('=').first, entry->split('=').second);
  return request;
}

Relay::Relay(Handler handler)
    : handler(std::move(handler)), listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  // Binding with no name has the kernel choose one, which leaves no file behind.
  sockaddr_un bound{.sun_family = AF_UNIX};
  socklen_t size = sizeof bound;
  auto *generic = reinterpret_cast<sockaddr *>(&bound);
  if (bind(listener.get(), generic, sizeof(sa_family_t)) == 0 &&
      listen(listener.get(), SOMAXCONN) == 0 && getsockname(listener.get(), generic, &size) == 0)
    name.assign(bound.sun_path + 1, size - sizeof(sa_family_t) - 1);
  else
    listener = Descriptor();
}

void Relay::accept() {
  Descriptor connection(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  // Such a socket has no permissions, and a request runs a program as this user.
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.uid != geteuid())
    return;
  std::erase_if(threads, [](const std::future<void> &thread) {
    return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  ++active;
  threads.push_back(
      std::async(std::launch::async, [this, peer, connection = std::move(connection)] {
        serve(connection, peer.pid);
        shutdown(connection.get(), SHUT_RDWR);
        --active;
      }));
}

void Relay::serve(const Descriptor &connection, int requester) {
  std::optional<Request> request = parse_request(connection.read().value_or(""));
  if (!request)
    return;
  const std::optional<Record> record =
      inheritance(requester) == inheritance(getpid()) ? handler(std::move(*request)) : std::nullopt;
  Reply reply{.declined = true};
  if (record)
    reply = {record->out.size(), record->err.size(), record->exit_code, record->signal};
  std::string bytes(reinterpret_cast<const char *>(&reply), sizeof reply);
  if (record)
    bytes += record->out + record->err;
  // The relay may have been killed meanwhile.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  connection.write(bytes);
}

} // namespace offloadkit

#include "cache/carrier.h"

#include "cache/codec.h"
#include "cache/digest.h"
#include "plan/arguments.h"
#include "run/process.h"
#include "run/scratch.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

using llvm::StringRef;

namespace offloadkit {
namespace {

/// A carrier that was started with other values of these would reach another store, or none.
constexpr StringRef store_variables[] = {"OFFLOADKIT_SHARED_CACHE_OPTIONS",
                                         patience_variable,
                                         "FSSPEC_*",
                                         "AWS_*",
                                         "AZURE_*",
                                         "GOOGLE_*",
                                         "GCSFS_*"};
/// For Python to start on a busy machine. The carrier answers within its own bounds long before.
constexpr double start_seconds = 30;

/// A socket's address is short, so its folder is named through a descriptor.
int call_with_address(decltype(::connect) *call, const Descriptor &socket, const Descriptor &folder,
                      const std::string &name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder.get(),
           name.c_str());
  return call(socket.get(), reinterpret_cast<sockaddr *>(&address), sizeof address);
}

Descriptor new_socket() {
  return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

/// A message is its length, and then a list of strings in the codec's form.
class Exchange {
public:
  Exchange(Descriptor socket, double seconds, const Interrupt &interrupt)
      : socket(std::move(socket)), deadline(now() + seconds), interrupt(interrupt) {}

  std::optional<std::vector<std::string>> run(const std::vector<std::string> &request) {
    Encoder encoder;
    encoder(request);
    uint32_t size = encoder.bytes.size();
    if (!move(POLLOUT, &size, sizeof size) || !move(POLLOUT, encoder.bytes.data(), size) ||
        !move(POLLIN, &size, sizeof size))
      return std::nullopt;
    std::string bytes(size, '\0');
    if (!move(POLLIN, bytes.data(), size))
      return std::nullopt;
    std::vector<std::string> reply;
    Decoder decoder(bytes);
    decoder(reply);
    return decoder.finished() && reply.size() >= 2 ? std::optional(std::move(reply)) : std::nullopt;
  }
  bool timed_out() const { return now() >= deadline; }

private:
  bool move(short direction, void *data, size_t size) const {
    for (auto *bytes = static_cast<char *>(data); size;) {
      pollfd sources[] = {{socket.get(), direction, 0}, {interrupt.descriptor(), POLLIN, 0}};
      if (!socket || timed_out() || interrupt.requested())
        return false;
      poll(sources, std::size(sources), 200);
      const ssize_t moved = direction == POLLIN ? recv(socket.get(), bytes, size, 0)
                                                : send(socket.get(), bytes, size, MSG_NOSIGNAL);
      if (moved == 0 || (moved < 0 && errno != EAGAIN))
        return false;
      bytes += std::max<ssize_t>(moved, 0);
      size -= std::max<ssize_t>(moved, 0);
    }
    return true;
  }

  Descriptor socket;
  double deadline;
  const Interrupt &interrupt;
};

/// The command beside the launcher belongs to the same installation.
std::string offloadkit_program() {
  const std::string own = llvm::sys::fs::getMainExecutable("", nullptr);
  const std::string beside = path_from(llvm::sys::path::parent_path(own), "offloadkit");
  return llvm::sys::fs::can_execute(beside) ? beside : "offloadkit";
}

void say(const std::string &trouble) {
  fprintf(stderr, "offloadkit: warning: %s\n", trouble.c_str());
}

} // namespace

void Carrier::locate() {
  const Environment environment = Environment::of_this_process();
  owner = find_owner(environment, sharing.offloadkit.empty());
  if (!sharing.socket.empty()) {
    owner = {Owner::Kind::Offloadkit};
    folder = llvm::sys::path::parent_path(sharing.socket);
    name = llvm::sys::path::filename(sharing.socket);
    return;
  }
  Encoder identity;
  identity(sharing.store, owner.pid, owner.birth);
  for (const auto &[variable, value] : environment.variables())
    if (matches(variable, store_variables))
      identity(variable, value);
  name = digest(identity.bytes);
  if (const auto top = llvm::expectedToOptional(users_folder(environment))) {
    folder = *top + "/carriers";
    mkdir(folder.c_str(), 0700);
  }
}

Descriptor Carrier::connect(bool may_start) {
  std::call_once(located, [&] { locate(); });
  const Descriptor place = Descriptor::open(folder, O_RDONLY | O_DIRECTORY);
  const auto dial = [&] {
    Descriptor socket = new_socket();
    return call_with_address(::connect, socket, place, name) == 0 ? std::move(socket)
                                                                  : Descriptor();
  };
  Descriptor connection = dial();
  if (connection || errno == EAGAIN || !may_start || !sharing.socket.empty() || !place)
    return connection;
  flock(place.get(), LOCK_EX);
  if (!(connection = dial())) {
    // Other users can see the name that a socket was bound to, and the real one rests on secrets.
    const Descriptor listener = new_socket();
    unlinkat(place.get(), "new", 0);
    if (call_with_address(bind, listener, place, "new") == 0 &&
        listen(listener.get(), SOMAXCONN) == 0 &&
        renameat(place.get(), "new", place.get(), name.c_str()) == 0 && (connection = dial()))
      spawn(listener);
  }
  // A child that another thread is starting may hold the descriptor for a moment longer.
  flock(place.get(), LOCK_UN);
  return connection;
}

void Carrier::spawn(const Descriptor &listener) const {
  // The shell leaves the carrier without a parent that would have to wait for it.
  Arguments argv{"sh", "-c", R"(exec 3<&0; "$@" <&3 3<&- &)", "sh"};
  llvm::append_range(argv, sharing.offloadkit.empty() ? Arguments{offloadkit_program()}
                                                      : sharing.offloadkit);
  const bool lasting = owner.kind != Owner::Kind::Session;
  argv.insert(argv.end(), {"cache", "--carry", std::to_string(lasting ? owner.pid : 0)});
  const Arguments entries = Environment::of_this_process()
                                .with({{store_variable, sharing.store},
                                       {carrier_variable, path_from(folder, name)},
                                       {patience_variable, std::to_string(sharing.patience)}})
                                .entries();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, listener.get(), STDIN_FILENO);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  if (pid_t pid = 0; posix_spawn(&pid, "/bin/sh", &actions, &attributes, pointers(argv).data(),
                                 pointers(entries).data()) == 0)
    waitpid(pid, nullptr, 0);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
}

/// With no carrier to remember it, a file tells the build's other processes.
Carrier::Answer Carrier::give_up() {
  const bool first = !gone.exchange(true);
  troubled = true;
  // A test's output is no place for this, and its owner starts another carrier.
  if (!sharing.socket.empty())
    return {};
  const std::string sign = path_from(folder, name + ".gone");
  return {"the shared cache is not used: `offloadkit cache --carry` did not start or answer; "
          "offloadkit has to be beside offloadkit-launch or on PATH",
          first && (folder.empty() || Descriptor::open(sign, O_WRONLY | O_CREAT | O_EXCL))};
}

Carrier::Answer Carrier::ask(std::vector<std::string> request, double seconds) {
  std::call_once(located, [&] { locate(); });
  const std::string sign = path_from(folder, name + ".gone");
  if (struct stat status{}; stat(sign.c_str(), &status) == 0) {
    if (owner.kind != Owner::Kind::Session || now() - status.st_mtime < start_seconds)
      return give_up();
    unlink(sign.c_str());
  }
  const bool finishing = request.front() == "finish", checking = request.front() == "check";
  const bool may_tell =
      checking || owner.kind != Owner::Kind::Offloadkit || (finishing && owner.pid == getpid());
  if (finishing && !may_tell)
    return {};
  request.insert(request.begin() + 1, may_tell ? "1" : "");
  // A carrier that was idle may end just as it is called.
  for (int tries = 0; tries < 2 && !gone; ++tries) {
    Descriptor connection = connect(!finishing);
    if (!connection && finishing)
      return {};
    Exchange exchange(std::move(connection), start_seconds + sharing.patience + seconds, interrupt);
    if (auto reply = exchange.run(request)) {
      if (const std::lock_guard lock(mutex); !presence)
        presence = connect(false);
      if (!reply->at(0).empty())
        troubled = true;
      return {reply->at(0), !reply->at(1).empty(),
              reply->size() > 2 ? std::optional(std::move(reply->back())) : std::nullopt};
    }
    if (interrupt.requested())
      return {};
    if (exchange.timed_out())
      break;
  }
  return give_up();
}

std::optional<std::string> Carrier::get(const std::string &name, double worth) {
  Answer answer = ask({"get", name, std::to_string(int(worth * 1000))}, worth);
  if (answer.news)
    say(answer.trouble);
  return std::move(answer.bytes);
}

bool Carrier::put(std::vector<std::string> files) {
  files.insert(files.begin(), "put");
  const Answer answer = ask(std::move(files), 0);
  if (answer.news)
    say(answer.trouble);
  return answer.bytes.has_value();
}

void Carrier::finish() {
  if (const Answer answer = ask({"finish"}, start_seconds); answer.news)
    say(answer.trouble);
}

void Carrier::finish_command(bool compiles_only) {
  // A build tool's last command is a link, as a rule.
  if (owner.kind != Owner::Kind::BuildTool || !compiles_only)
    finish();
}

std::string Carrier::start() {
  connect(true);
  return path_from(folder, name);
}

std::string Carrier::check() { return ask({"check"}, 0).trouble; }

} // namespace offloadkit

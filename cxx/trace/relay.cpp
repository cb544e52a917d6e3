// Stands in for a program that another one starts: `relay PATH ARGV...`.
//
// It asks the engine to run the program as a stage, and then ends as the stage did. The request is
// the working folder, PATH, the number of arguments, the arguments and the environment, each ended
// by a zero byte.
#include "trace/log.h"

#include <climits>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

using namespace offloadkit;

namespace {

int connect_to_engine() {
  const char *name = trace::variable(socket_variable);
  sockaddr_un address{.sun_family = AF_UNIX};
  const int length = snprintf(address.sun_path + 1, 100, "%s", name ? name : "");
  const int engine = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const socklen_t size = offsetof(sockaddr_un, sun_path) + 1 + length;
  // Not through libc, where it would be logged as a connection of the stage.
  return kernel(SYS_connect, engine, &address, size) == 0 ? engine : -1;
}

bool copy(FILE *from, FILE *to, uint64_t length) {
  char buffer[16384];
  while (length > 0) {
    const size_t part = fread(buffer, 1, length < sizeof buffer ? length : sizeof buffer, from);
    if (part == 0)
      return false;
    fwrite(buffer, 1, part, to);
    length -= part;
  }
  fflush(to);
  return true;
}

void send_request(int engine, int argc, char **argv) {
  FILE *request = fdopen(dup(engine), "w");
  char folder[PATH_MAX] = {};
  fprintf(request, "%s%c%s%c%d%c", getcwd(folder, sizeof folder) ? folder : "", 0, argv[1], 0,
          argc - 2, 0);
  char **const lists[] = {argv + 2, environ};
  for (char **list : lists)
    for (; *list; ++list)
      fwrite(*list, 1, strlen(*list) + 1, request);
  fclose(request);
  shutdown(engine, SHUT_WR);
}

} // namespace

char **trace::environment() { return environ; }

int main(int argc, char **argv) {
  constexpr int cannot_run = 126;
  if (argc < 3)
    return cannot_run;
  if (const int engine = connect_to_engine(); engine >= 0) {
    send_request(engine, argc, argv);
    FILE *answer = fdopen(engine, "r");
    Reply reply;
    if (fread(&reply, sizeof reply, 1, answer) != 1 || !copy(answer, stdout, reply.out_length) ||
        !copy(answer, stderr, reply.err_length))
      return cannot_run;
    if (reply.signal) {
      const rlimit no_core{};
      setrlimit(RLIMIT_CORE, &no_core);
      signal(reply.signal, SIG_DFL);
      raise(reply.signal);
    }
    if (!reply.declined)
      return reply.exit_code;
  }
  trace::log_name(Access::Spawn);
  syscall(SYS_execve, argv[1], argv + 2, environ);
  perror(argv[1]);
  return cannot_run;
}

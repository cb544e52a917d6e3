// A driver, a front end and a linker that do next to nothing, for injecting faults and for scale.
//
// It is the linker when it is called "ld". An object is a copy of its source, and a program is its
// objects joined. A source gives orders, one to a line:
//   include FILE     reads FILE too             log FILE     appends "start" and "end" to FILE
//   await FILE       waits until FILE exists    touch FILE   makes FILE
//   hold MEBIBYTES   uses that much memory      nap SECONDS  sleeps
//   say TEXT         prints a warning           exit STATUS  fails
//   die SIGNAL       dies of that signal        die-unless FILE   makes FILE and is killed, once
//   begin-output     writes half of the object
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <string>
#include <sys/syscall.h>
#include <unistd.h>
#include <vector>

namespace {

struct Command {
  std::vector<std::string> inputs;
  std::string output = "a.out";
  bool plan = false, compile = false, sycl = false;
};

std::string read(const std::string &path) {
  FILE *file = fopen(path.c_str(), "r");
  if (!file) {
    fprintf(stderr, "fake: error: no such file: %s\n", path.c_str());
    exit(1);
  }
  std::string text;
  char buffer[4096];
  while (const size_t size = fread(buffer, 1, sizeof buffer, file))
    text.append(buffer, size);
  fclose(file);
  return text;
}

void write(const std::string &path, const std::string &text, const char *mode = "w") {
  FILE *file = fopen(path.c_str(), mode);
  if (!file || fputs(text.c_str(), file) < 0 || fclose(file) != 0) {
    perror(path.c_str());
    exit(1);
  }
}

// The log stands for the world outside the build, so it is written behind the tracer's back.
void untraced_append(const std::string &path, const char *line) {
  const long file =
      syscall(SYS_openat, AT_FDCWD, path.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666);
  (void)!::write(static_cast<int>(file), line, strlen(line));
  close(static_cast<int>(file));
}

bool untraced_exists(const std::string &path) {
  return syscall(SYS_faccessat, AT_FDCWD, path.c_str(), F_OK) == 0;
}

std::string obey(const std::string &source, const Command &command) {
  std::string object = source, log;
  std::vector<char> held;
  for (size_t start = 0, end = 0; (end = source.find('\n', start)) != std::string::npos;
       start = end + 1) {
    const std::string line = source.substr(start, end - start);
    const std::string order = line.substr(0, line.find(' '));
    const std::string value = line.substr(std::min(line.size(), order.size() + 1));
    if (order == "include") {
      object += read(value);
    } else if (order == "log") {
      untraced_append(log = value, "start\n");
    } else if (order == "touch") {
      untraced_append(value, "");
    } else if (order == "await") {
      while (!untraced_exists(value))
        usleep(2000);
    } else if (order == "hold") {
      held.assign(std::stoul(value) << 20, 1);
    } else if (order == "nap") {
      usleep(static_cast<useconds_t>(std::stod(value) * 1e6));
    } else if (order == "say") {
      fprintf(stderr, "%s\n", value.c_str());
    } else if (order == "exit") {
      exit(std::stoi(value));
    } else if (order == "die") {
      raise(std::stoi(value));
    } else if (order == "die-unless" && !untraced_exists(value)) {
      untraced_append(value, "");
      raise(SIGKILL);
    } else if (order == "begin-output") {
      write(command.output, "half");
    }
  }
  if (!log.empty())
    untraced_append(log, "end\n");
  return object;
}

void print_plan(const std::string &self, Command command) {
  for (std::string &input : command.inputs)
    if (!command.compile && input.size() > 4 && input.rfind(".cpp") == input.size() - 4) {
      const std::string object = getenv("TMPDIR") + ("/" + input + ".o");
      print_plan(self, {{input}, object, true, true, command.sycl});
      input = object;
    }
  if (command.compile)
    fprintf(stderr, R"( "%s" "-cc1")", self.c_str());
  else
    fprintf(stderr, R"( "%s/ld")", self.substr(0, self.rfind('/')).c_str());
  if (command.sycl)
    fputs(R"( "-fsycl-is-device")", stderr);
  fprintf(stderr, R"( "-o" "%s")", command.output.c_str());
  for (const std::string &input : command.inputs)
    fprintf(stderr, R"( "%s")", input.c_str());
  fputs("\n", stderr);
}

} // namespace

int main(int argc, char **argv) {
  Command command;
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    command.plan |= argument == "-###";
    command.compile |= argument == "-c" || argument == "-cc1";
    command.sycl |= argument == "-fsycl";
    if (argument == "--version" || argument.find("-print-") == 0)
      return puts("clang version 0") < 0;
    if (argument == "-MF")
      ++i;
    else if (argument == "-o" && i + 1 < argc)
      command.output = argv[++i];
    else if (argument[0] != '-')
      command.inputs.push_back(argument);
  }
  if (command.plan) {
    fputs("clang version 0\nTarget: fake\n", stderr);
    print_plan(argv[0], command);
    return 0;
  }
  std::string result;
  for (const std::string &input : command.inputs)
    result += command.compile ? obey(read(input), command) : read(input);
  write(command.output, result);
}

#include "run/jobserver.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <unistd.h>

using llvm::StringRef;
namespace fs = llvm::sys::fs;

namespace offloadkit {
namespace {

/// Make puts a backslash before each space within a word, and variables after a lone "--".
std::vector<std::string> options_in(StringRef makeflags) {
  std::vector<std::string> words(1);
  for (size_t i = 0; i < makeflags.size(); ++i) {
    if (makeflags[i] != ' ')
      words.back() += makeflags.substr(makeflags[i] == '\\' ? ++i : i, 1);
    else if (words.back() == "--")
      break;
    else
      words.emplace_back();
  }
  return words;
}

/// Opening the pipe anew gives it flags of its own, so that no other reader stops blocking.
Descriptor open_pipe(const std::string &path) {
  return fs::get_file_type(path) == fs::file_type::fifo_file
             ? Descriptor::open(path, O_RDWR | O_NONBLOCK)
             : Descriptor();
}

/// Make names its descriptors to every recipe, but closes them for those that it does not take for
/// another Make. They are still open in Make itself, which is an ancestor.
Descriptor open_descriptors(StringRef reader, StringRef writer) {
  for (std::string process = "self"; !process.empty() && process != "0";) {
    const std::string folder = "/proc/" + process + "/";
    const std::string path = folder + "fd/" + reader.str();
    if (fs::equivalent(path, folder + "fd/" + writer))
      if (Descriptor pipe = open_pipe(path))
        return pipe;
    const std::string status = read_file(folder + "status").value_or("");
    process = StringRef(status).split("\nPPid:\t").second.split('\n').first.str();
  }
  return Descriptor();
}

} // namespace

std::unique_ptr<Jobserver> Jobserver::join(StringRef makeflags) {
  std::optional<std::string> address;
  for (StringRef option : options_in(makeflags))
    if (option.consume_front("--jobserver-auth=") || option.consume_front("--jobserver-fds="))
      address = option.str();
    else if (option == "-j1")
      address = "";
  if (!address)
    return nullptr;
  if (StringRef path = *address; path.consume_front("fifo:"))
    return std::make_unique<Jobserver>(open_pipe(path.str()));
  const auto [reader, writer] = StringRef(*address).split(',');
  return std::make_unique<Jobserver>(writer.empty() ? Descriptor()
                                                    : open_descriptors(reader, writer));
}

bool Jobserver::hold(size_t count) {
  if (tokens.size() > count) {
    pipe.write(StringRef(tokens).drop_front(count));
    tokens.resize(count);
  }
  for (char token = 0;
       tokens.size() < count && llvm::sys::RetryAfterSignal(-1, read, pipe.get(), &token, 1) == 1;)
    tokens += token;
  return tokens.size() == count;
}

} // namespace offloadkit

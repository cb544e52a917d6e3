#include "run/descriptor.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Errno.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

using llvm::StringRef;
using llvm::sys::RetryAfterSignal;

namespace offloadkit {
namespace {

flock one_byte(short type, int64_t byte) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

} // namespace

Descriptor Descriptor::open(const std::string &path, int flags, unsigned mode) {
  return Descriptor(RetryAfterSignal(-1, ::open, path.c_str(), flags | O_CLOEXEC, mode));
}

Descriptor::~Descriptor() {
  if (number >= 0)
    close();
}

bool Descriptor::close() { return ::close(std::exchange(number, -1)) == 0; }

std::string Descriptor::shared_path() const {
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(number);
}

std::optional<std::string> Descriptor::read() const {
  struct stat status{};
  if (fstat(number, &status) != 0)
    return std::nullopt;
  std::string bytes(std::max<size_t>(status.st_size + 1, 4096), '\0');
  for (size_t size = 0;;) {
    const auto got = RetryAfterSignal(-1, ::read, number, &bytes[size], bytes.size() - size);
    if (got < 0)
      return std::nullopt;
    size += got;
    if (got == 0) {
      bytes.resize(size);
      return bytes;
    }
    if (size == bytes.size())
      bytes.resize(2 * size);
  }
}

bool Descriptor::write(StringRef bytes) const {
  while (!bytes.empty()) {
    const auto written = RetryAfterSignal(-1, ::write, number, bytes.data(), bytes.size());
    if (written < 0)
      return false;
    bytes = bytes.drop_front(written);
  }
  return true;
}

bool Descriptor::lock(int64_t byte, bool wait) const {
  flock range = one_byte(F_WRLCK, byte);
  return RetryAfterSignal(-1, fcntl, number, wait ? F_OFD_SETLKW : F_OFD_SETLK, &range) == 0;
}

void Descriptor::unlock(int64_t byte) const {
  flock range = one_byte(F_UNLCK, byte);
  fcntl(number, F_OFD_SETLK, &range);
}

bool Descriptor::locked_by_another(int64_t byte) const {
  flock range = one_byte(F_WRLCK, byte);
  return fcntl(number, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

std::optional<std::string> read_file(const std::string &path) {
  const Descriptor file = Descriptor::open(path, O_RDONLY | O_NONBLOCK);
  struct stat status{};
  return fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) ? file.read() : std::nullopt;
}

bool replace_file(const std::string &path, StringRef bytes, bool executable) {
  uint32_t random = 0;
  (void)!getrandom(&random, sizeof random, 0);
  const std::string partial = path + ".part" + std::to_string(random);
  Descriptor file =
      Descriptor::open(partial, O_WRONLY | O_CREAT | O_EXCL, executable ? 0777 : 0666);
  if (!file)
    return false;
  // A network file system reports a full disk only on closing.
  if (file.write(bytes) && file.close() && rename(partial.c_str(), path.c_str()) == 0)
    return true;
  unlink(partial.c_str());
  return false;
}

bool is_special(const std::string &path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

void remove_file(const std::string &path) {
  if (!is_special(path))
    unlink(path.c_str());
}

std::string path_from(StringRef folder, StringRef path) {
  return path.starts_with("/") ? path.str() : (folder + "/" + path).str();
}

bool is_within(StringRef path, StringRef folder) {
  return !folder.empty() && path.consume_front(folder) && (path.empty() || path.front() == '/');
}

} // namespace offloadkit

#include "run/scratch.h"

#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = llvm::sys::fs;

namespace offloadkit {
namespace {

constexpr const char *prefix = "/tmp-";

llvm::Error no_room(const std::string &folder) {
  const std::error_code code = llvm::errnoAsErrorCode();
  return llvm::createStringError(code, "cannot make temporary files in " + folder + ": " +
                                           code.message() + ". Set TMPDIR to another folder.");
}

void remove_abandoned(const std::string &folder) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end && !error;
       entry.increment(error)) {
    if (!entry->path().starts_with(folder + prefix))
      continue;
    const Descriptor lock = Descriptor::open(entry->path(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0)
      std::ignore = fs::remove_directories(entry->path());
  }
}

} // namespace

llvm::Expected<std::string> users_folder(const Environment &environment) {
  llvm::StringRef base = environment.get("TMPDIR").value_or("").rtrim('/');
  // Drivers escape some of these when they print a path, tools split lists at others, and LLVM
  // puts a random digit for each percent sign.
  if (!base.starts_with("/") || base.find_first_of("\"\\$,|%\n") != llvm::StringRef::npos)
    base = "/tmp";
  const std::string folder = (base + "/offloadkit-" + llvm::Twine(getuid())).str();
  struct stat status{};
  if ((mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) || lstat(folder.c_str(), &status) != 0)
    return no_room(folder);
  if (!S_ISDIR(status.st_mode) || status.st_uid != getuid()) {
    errno = EPERM;
    return no_room(folder);
  }
  return folder;
}

llvm::Expected<std::shared_ptr<Scratch>> Scratch::create(const Environment &environment) {
  auto folder = users_folder(environment);
  if (!folder)
    return folder.takeError();
  remove_abandoned(*folder);
  for (;;) {
    std::string path = *folder + prefix + "XXXXXX";
    if (!mkdtemp(path.data()))
      return no_room(*folder);
    Descriptor lock = Descriptor::open(path, O_RDONLY | O_DIRECTORY);
    flock(lock.get(), LOCK_EX);
    // Until it was locked, another process could take it for abandoned.
    if (fs::exists(path))
      return std::make_shared<Scratch>(path, std::move(lock), nullptr);
  }
}

llvm::Expected<std::shared_ptr<Scratch>> Scratch::nested() {
  const std::string path = fresh("d");
  if (mkdir(path.c_str(), 0700) != 0)
    return no_room(folder);
  return std::make_shared<Scratch>(path, Descriptor(), shared_from_this());
}

Scratch::~Scratch() { std::ignore = fs::remove_directories(folder); }

std::string Scratch::fresh(llvm::StringRef name) {
  return (folder + "/" + llvm::Twine(names++) + "-" + name).str();
}

} // namespace offloadkit

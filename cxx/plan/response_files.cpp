#include "plan/response_files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Allocator.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace offloadkit {
namespace {

struct RationedFiles : llvm::vfs::ProxyFileSystem {
  RationedFiles() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &path) override {
    if (++readings > most_response_files)
      return std::make_error_code(std::errc::too_many_files_open);
    return ProxyFileSystem::openFileForRead(path);
  }

  unsigned readings = 0;
};

Arguments expand(const Arguments &argv, const std::string &cwd, RationedFiles &files) {
  if (!has_any(argv, {"@*"}) || has_piped_response_file(argv, cwd))
    return argv;
  llvm::SmallVector<const char *> words;
  for (const std::string &argument : argv)
    words.push_back(argument.c_str());
  llvm::BumpPtrAllocator allocator;
  llvm::cl::ExpansionContext context(allocator, llvm::cl::TokenizeGNUCommandLine, &files);
  if (llvm::errorToBool(context.setCurrentDir(cwd).expandResponseFiles(words)))
    return argv;
  return {words.begin(), words.end()};
}

} // namespace

bool has_piped_response_file(const Arguments &argv, const std::string &cwd) {
  return llvm::any_of(argv, [&](llvm::StringRef word) {
    if (!word.consume_front("@"))
      return false;
    llvm::SmallString<256> path = word;
    llvm::sys::path::make_absolute(cwd, path);
    llvm::sys::fs::file_status status;
    return !llvm::sys::fs::status(path, status) && llvm::sys::fs::is_other(status);
  });
}

Arguments with_response_files(const Arguments &argv, const std::string &cwd) {
  RationedFiles files;
  return expand(argv, cwd, files);
}

llvm::Error check_response_files(const Arguments &argv, const std::string &cwd) {
  RationedFiles files;
  expand(argv, cwd, files);
  if (files.readings <= most_response_files)
    return llvm::Error::success();
  return llvm::createStringError(
      "the command reads more than " + llvm::Twine(most_response_files) +
      " response files, counting each time that one is named; join them, or nest them less");
}

} // namespace offloadkit

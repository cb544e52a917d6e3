// Owns a file descriptor, and does the few whole-file operations that the engine needs.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <utility>

namespace offloadkit {

class Descriptor {
public:
  explicit Descriptor(int number = -1) : number(number) {}
  /// Opens `path` so that no child inherits it.
  static Descriptor open(const std::string &path, int flags, unsigned mode = 0666);
  Descriptor(Descriptor &&other) noexcept : number(std::exchange(other.number, -1)) {}
  Descriptor &operator=(Descriptor other) noexcept {
    std::swap(number, other.number);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number >= 0; }
  int get() const { return number; }
  /// A path under which other processes of this user can open the file.
  std::string shared_path() const;

  /// Reads from the current position to the end.
  std::optional<std::string> read() const;
  bool write(llvm::StringRef bytes) const;
  bool close();

  /// Locks one byte against every other open of the file, in any thread or process. The kernel
  /// lifts the lock when the descriptor closes, however its process ends.
  bool lock(int64_t byte, bool wait) const;
  void unlock(int64_t byte) const;
  bool locked_by_another(int64_t byte) const;

private:
  int number;
};

/// Gives nothing for a pipe or a device, which may block, and whose bytes belong to another reader.
std::optional<std::string> read_file(const std::string &path);
/// Readers see the old file or the whole new one, which shares nothing with any other file.
bool replace_file(const std::string &path, llvm::StringRef bytes, bool executable = false);
/// Removes `path` if it is itself a regular file, and no link, device or pipe.
void remove_file(const std::string &path);
/// Whether something other than a regular file is there. A link counts as such.
bool is_special(const std::string &path);
/// `path`, as seen from `folder`.
std::string path_from(llvm::StringRef folder, llvm::StringRef path);
/// Whether `path` is `folder` or is spelt as something in it.
bool is_within(llvm::StringRef path, llvm::StringRef folder);

} // namespace offloadkit

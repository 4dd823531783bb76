//===- Host.h - What differs between operating systems --------------------===//

#ifndef PQ_SUPPORT_HOST_HOST_H
#define PQ_SUPPORT_HOST_HOST_H

#include "support/WriteFile.h"

#include <optional>
#include <sys/types.h>

namespace pq {

/// Closes a descriptor at the end of its life.
class Descriptor {
public:
  /// It also removes the file at `temporaryPath`, if there is one.
  explicit Descriptor(int number = -1, std::string temporaryPath = {})
      : number(number), temporaryPath(std::move(temporaryPath)) {}
  Descriptor(Descriptor &&other) noexcept : Descriptor() {
    *this = std::move(other);
  }
  Descriptor &operator=(Descriptor &&other) noexcept {
    std::swap(number, other.number);
    temporaryPath.swap(other.temporaryPath);
    return *this;
  }
  ~Descriptor();

  int get() const { return number; }
  /// Serves this process, and a child that inherits the descriptor.
  std::string getPath() const;

private:
  int number;
  std::string temporaryPath;
};

/// Where the system allows, it is in no folder, and so is never left behind.
llvm::Expected<Descriptor> createMemoryFile(llvm::StringRef contents);

/// Removes itself and all that it holds.
class ScratchFolder {
public:
  static llvm::Expected<ScratchFolder> create();
  ScratchFolder(ScratchFolder &&other) noexcept
      : path(std::exchange(other.path, {})) {}
  ScratchFolder &operator=(ScratchFolder &&other) noexcept {
    path.swap(other.path);
    return *this;
  }
  ~ScratchFolder();

  const Path &getPath() const { return path; }
  std::string locate(const llvm::Twine &file) const {
    return (path / file.str()).string();
  }

private:
  explicit ScratchFolder(Path path) : path(std::move(path)) {}

  Path path;
};

/// Linux.cpp defines these, and Posix.cpp does for any other system.
namespace host {

/// An empty file, which `exec` closes. Sets `path` if it has one.
int openAnonymousFile(std::string &path);

/// Two connected sockets, which `exec` closes.
bool openSocketPair(int (&ends)[2]);

/// Swaps two folders in one step, if the system can.
bool exchangeFolders(const Path &first, const Path &second);

/// For a signal handler, so with no heap.
void removeFolderOfFiles(const char *path);

/// For a child between `fork` and `exec`.
void endWithParent();

/// The processor time of a child, or where that is unknown the time that
/// passes.
double getProcessorSeconds(pid_t child);

} // namespace host
} // namespace pq

#endif // PQ_SUPPORT_HOST_HOST_H

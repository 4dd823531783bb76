//===- StagingFolder.cpp - A hidden folder that outlives no build ---------===//

#include "driver/Folder/StagingFolder.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
using namespace pq;
using namespace pq::driver;

static constexpr StringLiteral prefix = ".posit-quantize-build-";
static constexpr StringLiteral digits = "%%%%%%%%%%%%";

static int openFolder(const Path &path) {
  return open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/// A folder from which a rename can reach `path`: the nearest above it, or the
/// folder itself if it is a mount point or its parent is read-only.
static Path findStagingHome(const Path &path) {
  struct stat above{};
  Path home = path.parent_path();
  while (stat(home.c_str(), &above) != 0 && home.has_relative_path())
    home = home.parent_path();
  struct stat own{};
  if (stat(path.c_str(), &own) == 0 &&
      (own.st_dev != above.st_dev || access(home.c_str(), W_OK) != 0))
    return path;
  return home;
}

ErrorOr<std::unique_ptr<StagingFolder>>
StagingFolder::create(const Path &destination) {
  while (true) {
    SmallString<64> name;
    sys::fs::createUniquePath(prefix + digits, name, /*MakeAbsolute=*/false);
    // Made first, so that no signal finds the hidden folder unguarded.
    std::unique_ptr<StagingFolder> folder(
        new StagingFolder(findStagingHome(destination) / name.c_str()));
    if (mkdir(folder->path.c_str(), ACCESSPERMS) != 0)
      return errnoAsErrorCode();
    folder->lock = openFolder(folder->path);
    // Where this fails for want of locks, so does removeAbandoned's.
    flock(folder->lock, LOCK_EX);
    // Until now, another build could take it for abandoned.
    if (sys::fs::exists(folder->path.string()))
      return folder;
  }
}

StagingFolder::~StagingFolder() {
  std::error_code ignored;
  remove_all(path, ignored);
  close(lock);
  setTemporaryFolder(outerFolder);
}

static void removeAbandonedIn(const Path &home) {
  const auto names = expectedToOptional(listNames(home));
  if (!names)
    return;
  for (const std::string &name : *names) {
    StringRef rest = name;
    if (!rest.consume_front(prefix) || rest.size() != digits.size() ||
        !all_of(rest, isHexDigit))
      continue;
    const int lock = openFolder(home / name);
    std::error_code ignored;
    if (flock(lock, LOCK_EX | LOCK_NB) == 0)
      remove_all(home / name, ignored);
    close(lock);
  }
}

void StagingFolder::removeAbandoned(const Path &destination) {
  Path home = destination;
  for (; home.has_relative_path(); home = home.parent_path())
    removeAbandonedIn(home);
  removeAbandonedIn(home);
}

Error driver::replaceFile(const Path &path, StringRef contents) {
  std::error_code code;
  // A pipe or a device takes the bytes as they come, and a link stays a link.
  if (exists(path, code) && !is_regular_file(path, code))
    return writeFile(path, contents);
  const Path target = weakly_canonical(absolute(path, code), code);
  auto staging = code ? code : StagingFolder::create(target);
  if (!staging)
    return makeFileError("write", path, staging.getError());
  const Path staged = (*staging)->getPath() / target.filename();
  if (Error error = writeFile(staged, contents))
    return error;
  rename(staged, target, code);
  return code ? makeFileError("write", path, code) : Error::success();
}

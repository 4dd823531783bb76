//===- OutputFolder.cpp - Writes a folder whole or not at all -------------===//

#include "tools/driver/OutputFolder.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
using namespace pq;
using namespace pq::driver;

namespace fs = std::filesystem;

using Names = std::vector<std::string>;

namespace {
/// While it lives, other builds into `parent` wait, and so does Ctrl-C.
class CommitGuard {
public:
  explicit CommitGuard(const Path &parent)
      : lock(open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    // A file system with no locks only loses the ordering of rival builds.
    flock(lock, LOCK_EX);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
  }
  CommitGuard(const CommitGuard &) = delete;
  CommitGuard &operator=(const CommitGuard &) = delete;
  ~CommitGuard() {
    close(lock);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

private:
  int lock;
  sigset_t previous{};
};
} // namespace

static Expected<Names> listNames(const Path &folder) {
  Names names;
  std::error_code code;
  for (fs::directory_iterator entry(folder, code);
       !code && entry != fs::directory_iterator(); entry.increment(code))
    names.push_back(entry->path().filename());
  if (code)
    return makeFileError("read", folder, code);
  sort(names);
  return names;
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

Expected<std::unique_ptr<OutputFolder>> OutputFolder::create(const Path &path) {
  auto fail = [&](std::error_code code) {
    return makeFileError("write the output folder", path, code);
  };
  std::error_code code;
  Path resolved = absolute(path, code);
  if (!code)
    resolved = weakly_canonical(resolved, code);
  if (code)
    return fail(code);
  if (!resolved.has_filename())
    resolved = resolved.parent_path();
  if (exists(resolved, code)) {
    if (!is_directory(resolved, code))
      return fail(std::make_error_code(std::errc::not_a_directory));
    if (access(resolved.c_str(), W_OK) != 0)
      return fail(errnoAsErrorCode());
  }

  SmallString<32> name;
  sys::fs::createUniquePath(".posit-quantize-%%%%%%%%%%%%", name,
                            /*MakeAbsolute=*/false);
  const Path staging = findStagingHome(resolved) / name.c_str();
  // Made first, so that no signal finds the hidden folder unguarded.
  std::unique_ptr<OutputFolder> folder(new OutputFolder(resolved, staging));
  if (mkdir(staging.c_str(), ACCESSPERMS) != 0)
    return fail(errnoAsErrorCode());
  return folder;
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  remove_all(staging, ignored);
}

/// Swaps two folders in one step, where the system can.
static bool exchange(const Path &staging, const Path &path) {
  std::error_code code;
  // A shell that stands in the folder would be left in a deleted one.
  if (equivalent(path, ".", code))
    return false;
  permissions(staging, status(path, code).permissions(), code);
  return !code && renameat2(AT_FDCWD, staging.c_str(), AT_FDCWD, path.c_str(),
                            RENAME_EXCHANGE) == 0;
}

/// Moves `outgoing` out of `path` and the staged files in, or else undoes it.
static Error moveFiles(const Path &staging, const FileList &staged,
                       const Path &path, const Names &outgoing) {
  std::vector<std::pair<Path, Path>> moves;
  for (const std::string &name : outgoing)
    moves.emplace_back(path / name,
                       staging / (".replaced" + Twine(moves.size())).str());
  for (const std::string &name : make_first_range(staged))
    moves.emplace_back(staging / name, path / name);

  for (auto [done, move] : enumerate(moves)) {
    std::error_code code;
    fs::rename(move.first, move.second, code);
    if (!code)
      continue;
    std::error_code ignored;
    for (const auto &[from, to] : reverse(ArrayRef(moves).take_front(done)))
      fs::rename(to, from, ignored);
    return makeFileError("write the output folder", path, code);
  }
  return Error::success();
}

Error OutputFolder::replaceEarlierBuild(const FileList &staged) {
  Expected<Names> present = listNames(path);
  if (!present)
    return present.takeError();
  const std::optional<Manifest> earlier =
      expectedToOptional(Manifest::read(path));

  Names outgoing;
  for (const std::string &name : *present) {
    std::error_code code;
    const bool ours =
        earlier && !is_directory(symlink_status(path / name, code)) &&
        (name == Manifest::fileName || earlier->files.contains(name));
    if (staged.contains(name)) {
      auto isThisFile = [&](const Path &file) {
        return equivalent(path / name, file, code);
      };
      if (!ours && none_of(replaceable, isThisFile))
        return createStringError(
            "'" + (path / name).string() +
            "' is in the way, and no earlier build is known to have written "
            "it; move it, or choose another output folder");
      outgoing.push_back(name);
    } else if (ours && !errorToBool(earlier->checkFile(path, name))) {
      // A stale file that the user has edited is theirs now, and stays.
      outgoing.push_back(name);
    }
  }
  if (outgoing.size() == present->size() && exchange(staging, path))
    return Error::success();
  return moveFiles(staging, staged, path, outgoing);
}

Error OutputFolder::commitTo(const Path &other, Manifest manifest) {
  Expected<Names> names = listNames(staging);
  if (!names)
    return names.takeError();
  Expected<std::unique_ptr<OutputFolder>> folder = create(other);
  if (!folder)
    return folder.takeError();
  for (const std::string &name : *names) {
    const Path moved = (*folder)->staging / name;
    std::error_code code;
    fs::rename(staging / name, moved, code);
    if (code == std::errc::cross_device_link)
      fs::copy_file(staging / name, moved, code);
    if (code)
      return makeFileError("write the output folder", other, code);
  }
  std::error_code ignored;
  remove_all(staging, ignored);
  (*folder)->replaceable = replaceable;
  return (*folder)->commit(std::move(manifest));
}

Error OutputFolder::commit(Manifest manifest) {
  Expected<Names> names = listNames(staging);
  if (!names)
    return names.takeError();
  for (const std::string &name : *names)
    if (Error error =
            computeFileChecksum(staging / name).moveInto(manifest.files[name]))
      return error;
  if (Error error = manifest.write(staging))
    return error;
  FileList staged = std::move(manifest.files);
  staged.try_emplace(Manifest::fileName.str());

  std::error_code code;
  create_directories(path.parent_path(), code);
  const CommitGuard guard(path.parent_path());
  if (!code && exists(path, code))
    return replaceEarlierBuild(staged);
  if (!code)
    fs::rename(staging, path, code);
  return code ? makeFileError("write the output folder", path, code)
              : Error::success();
}

//===- OutputFolder.cpp - Writes a folder whole or not at all -------------===//

#include "driver/Folder/OutputFolder.h"

#include "support/Host/Host.h"

#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;
using namespace pq;
using namespace pq::driver;

namespace fs = std::filesystem;

/// A build is committed once it has this name within the output folder. Whoever
/// finds it there moves its files into place.
static constexpr const char *committedName = ".posit-quantize-committed";

namespace {
/// While it lives, other builds into `parent` wait, and so does Ctrl-C.
class CommitGuard {
public:
  explicit CommitGuard(const Path &parent)
      : lock(open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    // A file system with no locks only loses the ordering of concurrent builds.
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

static Error makeFolderError(const Path &path, std::error_code code) {
  return makeFileError("write the output folder", path, code);
}

static Path resolve(const Path &path, std::error_code &code) {
  Path resolved = absolute(path, code);
  if (!code)
    resolved = weakly_canonical(resolved, code);
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

/// Needs a CommitGuard.
static Error completeCommit(const Path &path, const Listener &listener) {
  const Path committed = path / committedName;
  std::error_code code;
  if (exists(committed / Manifest::fileName.str(), code)) {
    Expected<Manifest> manifest = Manifest::read(committed);
    if (!manifest)
      return manifest.takeError();
    if (Error error =
            EarlierBuild(path).replaceWith(committed, *manifest, listener))
      return error;
  }
  remove(committed, code);
  return code ? makeFileError("remove", committed, code) : Error::success();
}

Error OutputFolder::recover(const Path &path, const Listener &listener) {
  std::error_code ignored;
  const Path resolved = resolve(path, ignored);
  StagingFolder::removeAbandoned(resolved);
  if (!exists(resolved / committedName, ignored))
    return Error::success();
  const CommitGuard guard(resolved.parent_path());
  return completeCommit(resolved, listener);
}

Expected<std::unique_ptr<OutputFolder>>
OutputFolder::create(const Path &path, BuildInputs inputs,
                     const Listener &listener) {
  std::error_code code;
  const Path resolved = resolve(path, code);
  if (code)
    return makeFolderError(path, code);
  if (exists(resolved, code)) {
    if (!is_directory(resolved, code))
      return makeFolderError(path,
                             std::make_error_code(std::errc::not_a_directory));
    if (access(resolved.c_str(), W_OK) != 0)
      return makeFolderError(path, errnoAsErrorCode());
  }
  if (Error error = recover(resolved, listener))
    return error;
  auto staging = StagingFolder::create(resolved);
  if (!staging)
    return makeFolderError(path, staging.getError());
  return std::unique_ptr<OutputFolder>(new OutputFolder(
      resolved, std::move(*staging), std::move(inputs), listener));
}

/// Swaps two folders in one step, where the system can.
static bool exchange(const Path &staging, const Path &path) {
  std::error_code code;
  // A shell that stands in the folder would be left in a deleted one.
  if (equivalent(path, ".", code))
    return false;
  permissions(staging, status(path, code).permissions(), code);
  return !code && host::exchangeFolders(staging, path);
}

Error OutputFolder::replaceEarlierBuild(Manifest &manifest) {
  // A concurrent build may have been killed since this one began.
  if (Error error = completeCommit(path, listener))
    return error;
  const Path &staged = getStagingPath();
  const EarlierBuild earlier(path);
  if (Error error = earlier.makeRoom(staged, manifest, inputs, listener))
    return error;
  if (Error error = manifest.write(staged))
    return error;
  if (earlier.isSuperseded(staged, manifest) && exchange(staged, path))
    return Error::success();
  std::error_code code;
  fs::rename(staged, path / committedName, code);
  return code ? makeFolderError(path, code) : completeCommit(path, listener);
}

Error OutputFolder::commitTo(const Path &other, Manifest manifest) {
  const Path &staged = getStagingPath();
  Expected<std::vector<std::string>> names = listNames(staged);
  if (!names)
    return names.takeError();
  auto folder = create(other, inputs, listener);
  if (!folder)
    return folder.takeError();
  for (const std::string &name : *names) {
    const Path moved = (*folder)->getStagingPath() / name;
    std::error_code code;
    create_directories(moved.parent_path(), code);
    fs::rename(staged / name, moved, code);
    if (code == std::errc::cross_device_link)
      fs::copy_file(staged / name, moved, code);
    if (code)
      return makeFolderError(other, code);
  }
  std::error_code ignored;
  remove_all(staged, ignored);
  return (*folder)->commit(std::move(manifest));
}

Error OutputFolder::commit(Manifest manifest) {
  const Path &staged = getStagingPath();
  Expected<std::vector<std::string>> names = listNames(staged);
  if (!names)
    return names.takeError();
  for (const std::string &name : *names)
    if (Error error =
            computeFileChecksum(staged / name).moveInto(manifest.files[name]))
      return error;

  std::error_code code;
  create_directories(path.parent_path(), code);
  const CommitGuard guard(path.parent_path());
  if (!code && exists(path, code))
    return replaceEarlierBuild(manifest);
  if (code)
    return makeFolderError(path, code);
  if (Error error = manifest.write(staged))
    return error;
  fs::rename(staged, path, code);
  return code ? makeFolderError(path, code) : Error::success();
}

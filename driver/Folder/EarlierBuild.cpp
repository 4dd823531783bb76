//===- EarlierBuild.cpp - What a rebuild may do to the files it finds -----===//

#include "driver/Folder/EarlierBuild.h"

#include "driver/Folder/Overwriting.h"
#include "quantizer/Plan/RoundedWeights.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

namespace fs = std::filesystem;

/// Users are meant to edit these files, and no other file depends on them.
static constexpr std::array templates = {"example.c", "index.html", "startup.c",
                                         "link.ld", "Makefile"};
static constexpr const char *newSuffix = ".new";

static bool isPresent(const Path &path) {
  std::error_code ignored;
  return exists(symlink_status(path, ignored));
}

static Error moveFile(const Path &from, const Path &to) {
  std::error_code code;
  create_directories(to.parent_path(), code);
  if (!code)
    fs::rename(from, to, code);
  return code ? makeFileError("write", to, code) : Error::success();
}

EarlierBuild::EarlierBuild(Path folder)
    : folder(std::move(folder)),
      manifest(expectedToOptional(Manifest::read(this->folder))) {}

bool EarlierBuild::holds(const std::string &name) const {
  return isPresent(folder / name);
}

bool EarlierBuild::isListed(const std::string &name) const {
  std::error_code ignored;
  return manifest && !is_directory(symlink_status(folder / name, ignored)) &&
         (name == Manifest::fileName || manifest->files.contains(name));
}

/// A symbolic link never matches: the user made it, wherever it points.
bool EarlierBuild::matches(const std::string &name,
                           const FileList &checksums) const {
  std::error_code ignored;
  const auto wanted = checksums.find(name);
  return wanted != checksums.end() &&
         is_regular_file(symlink_status(folder / name, ignored)) &&
         expectedToOptional(computeFileChecksum(folder / name)) ==
             wanted->second;
}

bool EarlierBuild::isUntouched(const std::string &name) const {
  return manifest && !manifest->adopted.contains(name) &&
         matches(name, manifest->files);
}

Error EarlierBuild::keepTemplates(const Path &staging, Manifest &next,
                                  std::vector<std::string> &kept) const {
  for (const std::string name : templates) {
    if (!holds(name) || !isListed(name) || isUntouched(name) ||
        matches(name, next.files))
      continue;
    const std::string &written = manifest->files.at(name);
    // This build lacks the file. Keep its checksum, for a later build that has
    // it.
    if (next.files.try_emplace(name, written).second)
      continue;
    kept.push_back(name);
    const std::string offered = name + newSuffix;
    if (next.files[name] != written || (holds(offered) && isListed(offered))) {
      next.files[offered] = next.files[name];
      if (Error error = moveFile(staging / name, staging / offered))
        return error;
    } else if (std::error_code code; !remove(staging / name, code)) {
      return makeFileError("remove", staging / name, code);
    }
  }
  return Error::success();
}

Error EarlierBuild::makeRoom(const Path &staging, Manifest &next,
                             const BuildInputs &inputs,
                             const Listener &listener) const {
  std::vector<std::string> kept;
  if (Error error = keepTemplates(staging, next, kept))
    return error;
  Expected<std::vector<std::string>> names = listNames(folder);
  if (!names)
    return names.takeError();
  std::error_code code;
  const bool usesOwnPlan = equivalent(inputs.plan, folder / planFileName, code);
  for (const std::string &name : *names) {
    const Path path = folder / name;
    const bool isStaged =
        name == Manifest::fileName || isPresent(staging / name);
    const bool isSame = isStaged && matches(name, next.files);
    if ((usesOwnPlan &&
         (name == planFileName || name == quantizer::roundedWeightsFileName)) ||
        (isSame && manifest && manifest->adopted.contains(name))) {
      if (isStaged && !isUntouched(name))
        if (Error error =
                computeFileChecksum(path).moveInto(next.adopted[name]))
          return error;
      continue;
    }
    const bool isInput = any_of(inputs.files, [&](const Path &input) {
      return equivalent(input, path, code);
    });
    if (isStaged && isInput && !isSame)
      return makeOverwriteError(path);
    if (isStaged && !isListed(name))
      return createStringError(
          "'" + path.string() +
          "' is in the way, and no earlier build is known to have written "
          "it; move it, or choose another output folder");
    if (!isStaged && isInput && isUntouched(name))
      next.files[name] = manifest->files.at(name);
  }
  for (const std::string &name : kept)
    if (next.files.contains(name + newSuffix))
      listener.warning(
          formatv("your edited {0} is kept, but may no longer fit the "
                  "library; compare it with '{1}{2}'",
                  name, (folder / name).string(), newSuffix));
    else
      listener.note("your edited " + name + " is kept");
  return Error::success();
}

EarlierBuild::Action EarlierBuild::chooseAction(const std::string &name,
                                                const Path &staging,
                                                const Manifest &next) const {
  if (!isPresent(staging / name))
    return !next.files.contains(name) && isUntouched(name) ? Action::Remove
                                                           : Action::Keep;
  return name == Manifest::fileName || isUntouched(name) ||
                 matches(name, next.files) || matches(name, next.adopted)
             ? Action::Replace
             : Action::SetAside;
}

bool EarlierBuild::isSuperseded(const Path &staging,
                                const Manifest &next) const {
  const auto names = expectedToOptional(listNames(folder));
  return names && all_of(*names, [&](const std::string &name) {
           const Action action = chooseAction(name, staging, next);
           return action == Action::Replace || action == Action::Remove;
         });
}

/// The files gather in `staging` first, so that a retry after a crash ends with
/// one edited-N folder.
Error EarlierBuild::setAside(ArrayRef<std::string> names, const Path &staging,
                             const Listener &listener) const {
  const Path gathered = staging / ".edited";
  if (names.empty() && !isPresent(gathered))
    return Error::success();
  std::error_code code;
  create_directory(gathered, code);
  // A plan is of no use without its codes.
  const std::string codes = quantizer::roundedWeightsFileName.str();
  if (!code && is_contained(names, planFileName) && holds(codes) &&
      !is_contained(names, codes))
    copy_file(folder / codes, gathered / codes,
              fs::copy_options::overwrite_existing, code);
  if (code)
    return makeFileError("write the output folder", folder, code);
  for (const std::string &name : names) {
    Path place = gathered / name;
    while (isPresent(place))
      place += "~";
    if (Error error = moveFile(folder / name, place))
      return error;
  }

  Expected<std::vector<std::string>> saved = listNames(gathered);
  if (!saved)
    return saved.takeError();
  Path place;
  for (int number = 1; place.empty() || isPresent(place); ++number)
    place = folder / ("edited-" + std::to_string(number));
  if (Error error = moveFile(gathered, place))
    return error;
  listener.warning(
      formatv("the build replaces files that you edited; your {0} now in '{1}'",
              join(*saved, " and ") + (saved->size() == 1 ? " is" : " are"),
              place.string()));
  return Error::success();
}

Error EarlierBuild::replaceWith(const Path &staging, const Manifest &next,
                                const Listener &listener) const {
  Expected<std::vector<std::string>> names = listNames(folder);
  if (!names)
    return names.takeError();
  std::map<Action, std::vector<std::string>> actions;
  for (const std::string &name : *names)
    actions[chooseAction(name, staging, next)].push_back(name);
  if (Error error = setAside(actions[Action::SetAside], staging, listener))
    return error;
  for (const std::string &name : actions[Action::Remove]) {
    if (std::error_code code; !remove(folder / name, code) && code)
      return makeFileError("remove", folder / name, code);
    removeEmptyParents(folder, name);
  }
  for (const std::string &name : make_first_range(next.files)) {
    if (isPresent(staging / name))
      if (Error error = moveFile(staging / name, folder / name))
        return error;
    removeEmptyParents(staging, name);
  }
  // Last, since a retry needs the old manifest to recognize the old files.
  return moveFile(staging / Manifest::fileName.str(),
                  folder / Manifest::fileName.str());
}

//===- ModelLocation.cpp - Leads from an output folder to its model -------===//

#include "driver/Folder/ModelLocation.h"

#include "driver/Folder/PublicPaths.h"
#include "quantizer/Plan/Plan.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

static Path locateLink(const std::string &name) {
  SmallString<128> cache;
  if (name.empty() || !sys::path::cache_directory(cache))
    return {};
  return Path(cache.c_str()) / "posit-quantize" / "models" / name;
}

static Path findCommonFolder(const Path &a, const Path &b) {
  Path common;
  for (auto [first, second] : zip(a, b)) {
    if (first != second)
      break;
    common /= first;
  }
  return common;
}

ModelLocation ModelLocation::record(const Path &folder, const Path &model,
                                    StringRef hash) {
  std::error_code ignored;
  const Path from = weakly_canonical(absolute(folder, ignored), ignored);
  // External data lies beside a link to a model, and not beside its target.
  const Path to = canonical(absolute(model, ignored).parent_path(), ignored) /
                  model.filename();
  ModelLocation location;
  if (!isTooHigh(findCommonFolder(from, to)))
    location.relativePath = to.lexically_relative(from);

  // A hash of the path would let it be guessed.
  sys::fs::UniqueID file;
  if (sys::fs::getUniqueID(to.string(), file))
    return location;
  location.linkName = computeChecksum(
      formatv("{0} {1} {2}", hash, file.getDevice(), file.getFile()).str());
  const Path link = locateLink(location.linkName);
  if (read_symlink(link, ignored) != to) {
    create_directories(link.parent_path(), ignored);
    remove(link, ignored);
    create_symlink(to, link, ignored);
  }
  return location;
}

std::vector<Path> ModelLocation::listCandidates(const Path &folder) const {
  std::error_code ignored;
  std::vector<Path> paths = {
      (canonical(folder, ignored) / relativePath).lexically_normal(),
      read_symlink(locateLink(linkName), ignored)};
  erase_if(paths,
           [&](const Path &path) { return !is_regular_file(path, ignored); });
  return paths;
}

std::string
ModelLocation::findModel(const Path &folder,
                         const quantizer::ModelRecord &planned) const {
  std::vector<Path> paths = listCandidates(folder);
  paths.emplace_back(planned.path);
  std::error_code ignored;
  // Hashing a large model is slow, and the caller does it again.
  if (any_of(paths, [&](const Path &path) {
        return exists(path, ignored) && !equivalent(path, paths[0], ignored);
      }))
    for (const Path &path : paths)
      if (auto model = expectedToOptional(
              importer::OnnxModel::load(path.string(), planned.outputs));
          model && model->computeHash() == planned.hash)
        return path;
  return paths.front();
}

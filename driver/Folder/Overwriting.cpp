//===- Overwriting.cpp - Keeps a command from writing over its inputs -----===//

#include "driver/Folder/Overwriting.h"

#include "data/Folder.h"
#include "driver/Folder/Manifest.h"

#include <set>

using namespace llvm;
using namespace pq;
using namespace pq::driver;

std::vector<Path> driver::listModelFiles(const Path &path,
                                         const importer::OnnxModel &model) {
  std::vector<Path> files = {path};
  for (const std::string &file : model.listExternalFiles())
    files.push_back(path.parent_path() / file);
  return files;
}

Error driver::makeOverwriteError(const Path &input) {
  return createStringError("'" + input.string() +
                           "' is an input, and would be overwritten; choose "
                           "another place for the output");
}

static Error checkIsNoInput(const Path &output, ArrayRef<Path> inputs) {
  std::vector<Path> pending = inputs;
  // Links may lead in a circle.
  std::set<Path> folders;
  std::error_code ignored;
  while (!pending.empty()) {
    const Path input = std::move(pending.back());
    pending.pop_back();
    if (equivalent(input, output, ignored))
      return makeOverwriteError(input);
    if (!is_directory(input, ignored) ||
        !folders.insert(canonical(input, ignored)).second)
      continue;
    if (auto entries = expectedToOptional(eval::listFolder(input)))
      for (const eval::FolderEntry &entry : *entries)
        pending.push_back(input / entry.name);
  }
  return Error::success();
}

Error driver::checkMayOverwrite(const Path &output, ArrayRef<Path> inputs) {
  std::error_code code;
  const Path real = canonical(output, code);
  if (code || !is_regular_file(real, code))
    return Error::success();
  if (Error error = checkIsNoInput(real, inputs))
    return error;
  const auto build = expectedToOptional(Manifest::read(real.parent_path()));
  if (build && is_contained(build->listFiles(real.parent_path()), real))
    return createStringError("'" + output.string() +
                             "' belongs to a build, and would be overwritten; "
                             "choose another place for the output");
  return Error::success();
}

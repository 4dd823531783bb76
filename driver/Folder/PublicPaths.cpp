//===- PublicPaths.cpp - Names files without saying where they lie --------===//

#include "driver/Folder/PublicPaths.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

bool driver::isTooHigh(const Path &top) {
  if (!top.has_relative_path())
    return true;
  SmallString<128> home;
  sys::path::home_directory(home);
  std::error_code ignored;
  const Path below =
      weakly_canonical(Path(home.c_str()), ignored).lexically_relative(top);
  return !below.empty() && below != "." && *below.begin() != "..";
}

std::string driver::getLastName(const Path &path) {
  const Path plain = path.lexically_normal();
  return (plain.has_filename() ? plain : plain.parent_path()).filename();
}

std::string driver::getPublicName(const std::string &path) {
  const Path typed = path;
  std::error_code ignored;
  if (typed.empty() ||
      (typed.is_relative() && !is_contained(typed, Path("..")) &&
       !isTooHigh(std::filesystem::current_path(ignored))))
    return path;
  return getLastName(typed);
}

std::string driver::getModelName(const CommonOptions &options) {
  return options.modelAlias.empty() ? getPublicName(options.modelPath)
                                    : options.modelAlias;
}

std::string driver::hidePaths(const ModelOptions &options, std::string text) {
  std::vector<std::string> paths = options.listInputs();
  // The longest first, since a file of labels may lie in a folder of samples.
  std::ranges::sort(paths, std::greater(), &std::string::size);
  for (const std::string &path : paths)
    if (const StringRef typed = StringRef(path).rtrim('/'); typed.contains('/'))
      text = join(split(text, typed), path == options.modelPath
                                          ? getModelName(options)
                                          : getPublicName(path));
  return text;
}

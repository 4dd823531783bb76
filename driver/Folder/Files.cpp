//===- Files.cpp - Reads whole files, and their checksums -----------------===//

#include "driver/Folder/Files.h"
#include "codegen/Library/Packages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

namespace fs = std::filesystem;

Expected<std::unique_ptr<MemoryBuffer>> driver::readFile(const Path &path) {
  auto buffer = MemoryBuffer::getFile(path.string(), /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  if (!buffer)
    return makeFileError("read", path, buffer.getError());
  return std::move(*buffer);
}

static bool isInPackage(const Path &name) {
  return is_contained(codegen::packageNames, name.begin()->string());
}

Expected<std::vector<std::string>> driver::listNames(const Path &folder) {
  std::vector<std::string> names;
  std::error_code code;
  for (fs::recursive_directory_iterator entry(folder, code), end;
       !code && entry != end; entry.increment(code)) {
    const Path name = entry->path().lexically_relative(folder);
    if (isInPackage(name) && is_directory(entry->symlink_status(code)))
      continue;
    entry.disable_recursion_pending();
    names.push_back(name);
  }
  if (code)
    return makeFileError("read", folder, code);
  sort(names);
  return names;
}

void driver::removeEmptyParents(const Path &folder, const Path &name) {
  std::error_code code;
  for (Path parent = name.parent_path(); !parent.empty() && !code;
       parent = parent.parent_path())
    fs::remove(folder / parent, code);
}

std::string driver::computeChecksum(StringRef bytes) {
  return utohexstr(xxh3_64bits(bytes), /*LowerCase=*/true, /*Width=*/16);
}

Expected<std::string> driver::computeFileChecksum(const Path &path) {
  auto buffer = readFile(path);
  if (!buffer)
    return buffer.takeError();
  return computeChecksum((*buffer)->getBuffer());
}

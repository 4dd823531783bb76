//===- Folder.cpp - Lists the files that a user would see -----------------===//

#include "data/Folder.h"

#include <filesystem>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

/// Also the folders that the Finder's archives and Synology's servers add.
static bool isHidden(StringRef name) {
  return name.starts_with(".") || name == "__MACOSX" || name == "@eaDir";
}

Expected<std::vector<FolderEntry>> eval::listFolder(const std::string &path) {
  std::vector<FolderEntry> entries;
  std::error_code code;
  for (std::filesystem::directory_iterator entry(path, code), end;
       !code && entry != end; entry.increment(code)) {
    std::string name = entry->path().filename();
    // A broken link passes for a file, and is reported if it is read.
    std::error_code ignored;
    if (!isHidden(name))
      entries.push_back({std::move(name), entry->is_directory(ignored)});
  }
  if (code)
    return errorCodeToError(code);
  std::ranges::sort(entries, {}, &FolderEntry::name);
  return entries;
}

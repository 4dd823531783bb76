//===- Files.cpp - Reads whole files, and their checksums -----------------===//

#include "driver/Folder/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

Expected<std::unique_ptr<MemoryBuffer>> driver::readFile(const Path &path) {
  auto buffer = MemoryBuffer::getFile(path.string(), /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  if (!buffer)
    return makeFileError("read", path, buffer.getError());
  return std::move(*buffer);
}

Expected<std::vector<std::string>> driver::listNames(const Path &folder) {
  std::vector<std::string> names;
  std::error_code code;
  for (std::filesystem::directory_iterator entry(folder, code), end;
       !code && entry != end; entry.increment(code))
    names.push_back(entry->path().filename());
  if (code)
    return makeFileError("read", folder, code);
  sort(names);
  return names;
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

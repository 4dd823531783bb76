//===- Files.cpp - Whole files, with errors that name them ----------------===//

#include "tools/driver/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

Error driver::makeFileError(StringRef verb, const Path &path,
                            std::error_code code) {
  return createStringError("cannot " + verb + " '" + path.string() +
                           "': " + code.message());
}

static Expected<std::unique_ptr<MemoryBuffer>> mapFile(const Path &path) {
  auto buffer = MemoryBuffer::getFile(path.string(), /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  if (!buffer)
    return makeFileError("read", path, buffer.getError());
  return std::move(*buffer);
}

Expected<std::string> driver::readFile(const Path &path) {
  auto buffer = mapFile(path);
  if (!buffer)
    return buffer.takeError();
  return (*buffer)->getBuffer().str();
}

std::string driver::computeChecksum(StringRef bytes) {
  return utohexstr(xxh3_64bits(bytes), /*LowerCase=*/true, /*Width=*/16);
}

Expected<std::string> driver::computeFileChecksum(const Path &path) {
  auto buffer = mapFile(path);
  if (!buffer)
    return buffer.takeError();
  return computeChecksum((*buffer)->getBuffer());
}

Error driver::writeFile(const Path &path, StringRef contents) {
  std::error_code code;
  raw_fd_ostream stream(path.string(), code);
  if (code)
    return makeFileError("write", path, code);
  stream << contents;
  return closeFile(stream, path);
}

Error driver::closeFile(raw_fd_ostream &stream, const Path &path) {
  stream.close();
  const std::error_code code = stream.error();
  stream.clear_error();
  return code ? makeFileError("write", path, code) : Error::success();
}

//===- Host.cpp - Temporary files and folders -----------------------------===//

#include "support/Host/Host.h"

#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <unistd.h>

using namespace llvm;
using namespace pq;

Descriptor::~Descriptor() {
  if (number >= 0)
    close(number);
  if (!temporaryPath.empty())
    unlink(temporaryPath.c_str());
}

std::string Descriptor::getPath() const {
  return temporaryPath.empty() ? "/proc/self/fd/" + std::to_string(number)
                               : temporaryPath;
}

Expected<Descriptor> pq::createMemoryFile(StringRef contents) {
  std::string path;
  const Descriptor first(host::openAnonymousFile(path));
  if (first.get() < 0)
    return errorCodeToError(errnoAsErrorCode());
  // If a standard stream is closed, `first` has its number.
  Descriptor file(fcntl(first.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1), path);
  if (file.get() < 0)
    return errorCodeToError(errnoAsErrorCode());
  raw_fd_ostream os(file.get(), /*shouldClose=*/false, /*unbuffered=*/true);
  os << contents;
  if (std::error_code code = os.error()) {
    os.clear_error();
    return errorCodeToError(code);
  }
  return file;
}

Expected<ScratchFolder> ScratchFolder::create() {
  SmallString<256> path;
  std::error_code code = sys::fs::createUniqueDirectory("posit-quantize", path);
  if (!code)
    code = sys::fs::make_absolute(path);
  if (code)
    return createStringError("cannot create a temporary folder: " +
                             code.message());
  return ScratchFolder(path.c_str());
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!path.empty())
    remove_all(path, ignored);
}

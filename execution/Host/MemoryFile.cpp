//===- MemoryFile.cpp - A file that is in no folder -----------------------===//

#include "execution/Host/MemoryFile.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace pq;
using namespace pq::execution;

Descriptor::~Descriptor() {
  if (number >= 0)
    close(number);
}

Expected<Descriptor> execution::createMemoryFile(StringRef contents) {
  const Descriptor first(memfd_create("posit-quantize", MFD_CLOEXEC));
  if (first.get() < 0)
    return errorCodeToError(errnoAsErrorCode());
  // If a standard stream is closed, `first` has its number.
  Descriptor file(fcntl(first.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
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

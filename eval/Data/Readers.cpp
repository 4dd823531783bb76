//===- Readers.cpp - Tells the forms of data apart ------------------------===//

#include "eval/Data/Readers.h"

#include "eval/Data/NpyHeader.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

Expected<ArrayList> eval::readArrays(const std::string &path) {
  sys::fs::file_status status;
  if (std::error_code code = sys::fs::status(path, status))
    return errorCodeToError(code);
  if (!sys::fs::is_regular_file(status))
    return createStringError(
        Twine("expected an .npy or .npz file, but this is ") +
        (sys::fs::is_directory(status) ? "a folder" : "a pipe or a device"));
  if (status.getSize() == 0)
    return createStringError("the file is empty");

  ErrorOr<std::unique_ptr<MemoryBuffer>> start = MemoryBuffer::getFileSlice(
      path, std::min<uint64_t>(status.getSize(), npyMagic.size()), 0);
  if (!start)
    return errorCodeToError(start.getError());
  StringRef magic = (*start)->getBuffer();
  if (magic == npyMagic)
    return readNpy(path);
  if (magic.starts_with("PK"))
    return readNpz(path);
  return createStringError(
      "not an .npy or .npz file; write it with numpy.save or numpy.savez");
}

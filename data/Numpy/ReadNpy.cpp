//===- ReadNpy.cpp - Reads an .npy file -----------------------------------===//

#include "data/Numpy/NpyArray.h"
#include "data/Numpy/ReadNumpy.h"

#include "llvm/Support/FileSystem.h"

#include <fstream>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

Expected<ArrayList> eval::readNpy(const std::string &path,
                                  const std::string &name) {
  uint64_t bytes = 0;
  if (std::error_code code = sys::fs::file_size(path, bytes))
    return errorCodeToError(code);
  auto openFile = [path]() -> StreamOrError {
    std::ifstream file(path, std::ios::binary);
    if (!file)
      return errorCodeToError(errnoAsErrorCode());
    return [file = std::move(file)](
               MutableArrayRef<char> buffer) mutable -> Error {
      if (file.read(buffer.data(), std::ssize(buffer)))
        return Error::success();
      return file.eof() ? createStringError("it is truncated")
                        : errorCodeToError(errnoAsErrorCode());
    };
  };
  auto array = std::make_shared<NpyArray>(name, openFile, bytes);
  if (Error error = array->getSpec().takeError())
    return error;
  return ArrayList{array};
}

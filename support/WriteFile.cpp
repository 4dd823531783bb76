//===- WriteFile.cpp - Writes files, with errors that name them -----------===//

#include "support/WriteFile.h"

using namespace llvm;

Error pq::makeFileError(StringRef verb, const Path &path,
                        std::error_code code) {
  return createStringError("cannot " + verb + " '" + path.string() +
                           "': " + code.message());
}

Error pq::writeFile(const Path &path,
                    function_ref<Error(raw_ostream &)> write) {
  std::error_code code;
  raw_fd_ostream stream(path.string(), code);
  if (code)
    return makeFileError("write", path, code);
  Error error = write(stream);
  return joinErrors(std::move(error), closeFile(stream, path));
}

Error pq::writeFile(const Path &path, StringRef contents) {
  return writeFile(path, [&](raw_ostream &stream) {
    stream << contents;
    return Error::success();
  });
}

Error pq::closeFile(raw_fd_ostream &stream, const Path &path) {
  stream.close();
  const std::error_code code = stream.error();
  stream.clear_error();
  return code ? makeFileError("write", path, code) : Error::success();
}

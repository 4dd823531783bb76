//===- WriteFile.cpp - Writes files, with errors that name them -----------===//

#include "support/WriteFile.h"

#include "llvm/Support/FileSystem.h"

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

Error pq::replaceFile(const Path &path, StringRef contents) {
  std::error_code code;
  // A pipe or a device takes the bytes as they come, and a link stays a link.
  if (exists(path, code) && !is_regular_file(path, code))
    return writeFile(path, contents);
  const Path target = weakly_canonical(path, code);
  if (code)
    return makeFileError("write", path, code);

  int descriptor = -1;
  SmallString<128> temporary;
  code = sys::fs::createUniqueFile(target.string() + ".%%%%%%", descriptor,
                                   temporary);
  if (code)
    return makeFileError("write", path, code);
  raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  stream << contents;
  Error error = closeFile(stream, path);
  if (!error) {
    code = sys::fs::rename(temporary, target.string());
    if (!code)
      return Error::success();
    error = makeFileError("write", path, code);
  }
  std::ignore = sys::fs::remove(temporary);
  return error;
}

Error pq::closeFile(raw_fd_ostream &stream, const Path &path) {
  stream.close();
  const std::error_code code = stream.error();
  stream.clear_error();
  return code ? makeFileError("write", path, code) : Error::success();
}

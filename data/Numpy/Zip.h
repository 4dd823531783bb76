//===- Zip.h - Opens zip archives through libzip --------------------------===//

#ifndef PQ_DATA_NUMPY_ZIP_H
#define PQ_DATA_NUMPY_ZIP_H

#include "llvm/Support/Error.h"

#include <memory>
#include <zip.h>

namespace pq::eval {

/// Changes that `zip_close` has not written are discarded.
using ZipArchive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

inline llvm::Expected<ZipArchive> openZip(const std::string &path, int flags) {
  int code = 0;
  if (zip_t *archive = zip_open(path.c_str(), flags, &code))
    return ZipArchive(archive, zip_discard);
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string message = zip_error_strerror(&error);
  zip_error_fini(&error);
  return llvm::createStringError(message);
}

} // namespace pq::eval

#endif // PQ_DATA_NUMPY_ZIP_H

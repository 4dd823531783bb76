//===- TextFile.h - Reads a file of text as UTF-8 -------------------------===//

#ifndef PQ_DATA_TEXT_TEXTFILE_H
#define PQ_DATA_TEXT_TEXTFILE_H

#include "llvm/Support/Error.h"

#include <unicode/ucnv.h>

#include <fstream>

namespace pq::eval {

/// ICU decodes a file that starts with a byte-order mark. The bytes of any
/// other pass as they are, so that names in a Windows code page still match
/// each other.
class TextFile {
public:
  static llvm::Expected<TextFile> open(const std::string &path);

  /// The next block, which lasts until the next call. Empty at the end.
  llvm::Expected<llvm::StringRef> read();

private:
  std::ifstream file;
  icu::LocalUConverterPointer decoder;
  bool isAtStart = true;
  std::string block;
};

} // namespace pq::eval

#endif // PQ_DATA_TEXT_TEXTFILE_H

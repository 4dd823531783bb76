//===- TextFile.cpp - Reads a file of text as UTF-8 -----------------------===//

#include "data/Text/TextFile.h"

#include <unicode/unistr.h>

#include <utility>

using namespace llvm;
using namespace pq::eval;

static constexpr int32_t blockBytes = 1 << 16;

Expected<TextFile> TextFile::open(const std::string &path) {
  TextFile text;
  text.file.open(path, std::ios::binary);
  if (!text.file)
    return errorCodeToError(errnoAsErrorCode());
  return text;
}

Expected<StringRef> TextFile::read() {
  block.resize(blockBytes);
  if (file.read(block.data(), blockBytes).bad())
    return errorCodeToError(errnoAsErrorCode());
  block.resize(file.gcount());
  UErrorCode status = U_ZERO_ERROR;
  int32_t markBytes = 0;
  if (std::exchange(isAtStart, false))
    if (const char *encoding = ucnv_detectUnicodeSignature(
            block.data(), static_cast<int32_t>(block.size()), &markBytes,
            &status)) {
      decoder.adoptInstead(ucnv_open(encoding, &status));
      ucnv_setToUCallBack(decoder.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr,
                          nullptr, nullptr, &status);
    }
  if (decoder.isNull())
    return block;

  std::u16string text(2 * (block.size() + 1), 0);
  char16_t *end = text.data();
  const char *next = block.data() + markBytes;
  ucnv_toUnicode(decoder.getAlias(), &end, end + text.size(), &next,
                 block.data() + block.size(), nullptr, /*flush=*/file.eof(),
                 &status);
  if (U_FAILURE(status))
    return createStringError("its text is damaged: it is not all in the "
                             "encoding that its byte-order mark names");
  block.clear();
  return icu::UnicodeString(text.data(),
                            static_cast<int32_t>(end - text.data()))
      .toUTF8String(block);
}

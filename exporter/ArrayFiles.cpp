//===- ArrayFiles.cpp - One array, for NumPy and for Verilog --------------===//

#include "exporter/ArrayFiles.h"

#include "data/Numpy/NpyHeader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace pq;
using namespace pq::exporter;

static constexpr size_t bufferBytes = 256 << 10;

ArrayFiles::ArrayFiles(Path stem, DataType type, unsigned bits)
    : stem(std::move(stem)),
      // NumPy has no bfloat16.
      type(type == DataType::BFloat16 ? DataType::UInt16 : type), bits(bits) {}

void ArrayFiles::append(StringRef bytes) {
  const int64_t size = getInfo(type).bytes;
  for (; !bytes.empty(); bytes = bytes.drop_front(size), ++elements) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data(), size);
    word &= maskTrailingOnes<uint64_t>(bits);
    raw.append(reinterpret_cast<const char *>(&word), size);
    for (unsigned digit = divideCeil(bits, 4); digit-- > 0;)
      text += hexdigit((word >> (4 * digit)) & 0xf, /*LowerCase=*/true);
    text += '\n';
    if (text.size() >= bufferBytes)
      flush();
  }
}

void ArrayFiles::flush() {
  for (auto [ending, contents] : {std::pair(".raw", &raw), {".mem", &text}}) {
    if (!failure) {
      raw_fd_ostream stream(stem.string() + ending, failure,
                            sys::fs::OF_Append);
      if (!failure) {
        stream << *contents;
        stream.close();
        failure = stream.error();
      }
      stream.clear_error();
    }
    contents->clear();
  }
}

Error ArrayFiles::finish(ArrayRef<int64_t> shape) {
  flush();
  const Path spool = stem.string() + ".raw";
  const Path file = stem.string() + ".npy";
  auto body = failure ? failure
                      : MemoryBuffer::getFile(spool.string(), /*IsText=*/false,
                                              /*RequiresNullTerminator=*/false);
  if (!body)
    return makeFileError("write", file.filename(), body.getError());
  std::filesystem::remove(spool, failure);
  return writeFile(file, [&](raw_ostream &stream) {
    stream << eval::formatNpyHeader(type, shape) << (*body)->getBuffer();
    return Error::success();
  });
}

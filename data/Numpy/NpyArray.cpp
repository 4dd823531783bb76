//===- NpyArray.cpp - An array in .npy format, wherever it is kept --------===//

#include "data/Numpy/NpyArray.h"

#include "data/Arrays/PiecewiseStream.h"
#include "data/Numpy/NpyHeader.h"

#include <algorithm>
#include <cstring>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

namespace {
/// One pass over the elements as they are stored.
struct Pass {
  NpyHeader header;
  std::unique_ptr<ByteStream> elements;
};

class SwappingStream final : public ByteStream {
public:
  SwappingStream(std::unique_ptr<ByteStream> source, int64_t elementBytes)
      : source(std::move(source)), elementBytes(elementBytes) {}

  Error read(MutableArrayRef<char> buffer) override {
    if (Error error = source->read(buffer))
      return error;
    for (char *first = buffer.begin(); first != buffer.end();
         first += elementBytes)
      std::reverse(first, first + elementBytes);
    return Error::success();
  }

private:
  std::unique_ptr<ByteStream> source;
  int64_t elementBytes;
};

/// Yields long doubles as doubles. Like NumPy, it takes them for this
/// machine's.
class NarrowingStream final : public ByteStream {
public:
  explicit NarrowingStream(std::unique_ptr<ByteStream> source)
      : source(std::move(source)) {}

  Error read(MutableArrayRef<char> buffer) override {
    std::vector<long double> wide(buffer.size() / sizeof(double));
    if (Error error = source->read({reinterpret_cast<char *>(wide.data()),
                                    wide.size() * sizeof(long double)}))
      return error;
    const std::vector<double> narrow(wide.begin(), wide.end());
    std::memcpy(buffer.data(), narrow.data(), buffer.size());
    return Error::success();
  }

private:
  std::unique_ptr<ByteStream> source;
};

/// Yields a column-major array in row-major order. A row is a slice along the
/// first axis, and each pass over the source gathers a block of rows.
class TransposingStream final : public PiecewiseStream {
public:
  TransposingStream(StreamOpener openElements, const NpyHeader &header,
                    int64_t gatherBytes)
      : openElements(std::move(openElements)), rows(header.shape.front()),
        row{"", header.type, ArrayRef(header.shape).drop_front().vec()},
        gatherBytes(gatherBytes) {}

private:
  /// The row-major place in a row of the element that is stored `column`th.
  int64_t getPlaceInRow(int64_t column) const {
    int64_t place = 0;
    for (int64_t size : row.shape) {
      place = place * size + column % size;
      column /= size;
    }
    return place;
  }

  Error makePiece(std::vector<char> &block) override {
    if (nextRow == rows)
      return createStringError("it ends too early");
    StreamOrError source = openElements();
    if (!source)
      return source.takeError();

    int64_t width = getInfo(row.type).bytes, rowBytes = row.getBytes();
    int64_t count =
        std::clamp<int64_t>(gatherBytes / rowBytes, 1, rows - nextRow);
    block.resize(count * rowBytes);
    std::vector<char> column(rows * width);
    for (int64_t i = 0, end = row.getNumElements(); i < end; ++i) {
      if (Error error = (*source)->read(column))
        return error;
      int64_t offset = getPlaceInRow(i) * width;
      for (int64_t j = 0; j < count; ++j)
        std::copy_n(&column[(nextRow + j) * width], width,
                    &block[j * rowBytes + offset]);
    }
    nextRow += count;
    return Error::success();
  }

  StreamOpener openElements;
  int64_t rows;
  TensorSpec row;
  int64_t gatherBytes;
  int64_t nextRow = 0;
};
} // namespace

static Expected<Pass> startPass(const StreamOpener &openBytes,
                                uint64_t totalBytes) {
  StreamOrError stream = openBytes();
  if (!stream)
    return stream.takeError();
  Expected<NpyHeader> header = readNpyHeader(**stream, totalBytes);
  if (!header)
    return header.takeError();
  if (header->swapBytes)
    *stream = std::make_unique<SwappingStream>(std::move(*stream),
                                               header->getStoredBytes());
  if (header->isLongDouble)
    *stream = std::make_unique<NarrowingStream>(std::move(*stream));
  return Pass{std::move(*header), std::move(*stream)};
}

Expected<TensorSpec> NpyArray::getSpec() const {
  Expected<Pass> pass = startPass(openBytes, totalBytes);
  if (!pass)
    return pass.takeError();
  return TensorSpec{getName().str(), pass->header.type, pass->header.shape};
}

StreamOrError NpyArray::open() const {
  Expected<Pass> pass = startPass(openBytes, totalBytes);
  if (!pass)
    return pass.takeError();
  if (!pass->header.fortranOrder || pass->header.shape.size() < 2)
    return std::move(pass->elements);

  auto openElements = [opener = openBytes,
                       bytes = totalBytes]() -> StreamOrError {
    Expected<Pass> next = startPass(opener, bytes);
    if (!next)
      return next.takeError();
    return std::move(next->elements);
  };
  return std::make_unique<TransposingStream>(openElements, pass->header,
                                             gatherBytes);
}

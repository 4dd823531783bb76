//===- NpyArray.cpp - An array in .npy format, wherever it is kept --------===//

#include "data/Numpy/NpyArray.h"

#include "data/Numpy/NpyHeader.h"

#include <algorithm>
#include <cstring>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static ByteStream swapBytes(ByteStream source, int64_t elementBytes) {
  return [source = std::move(source),
          elementBytes](MutableArrayRef<char> buffer) mutable -> Error {
    if (Error error = source(buffer))
      return error;
    for (char *first = buffer.begin(); first != buffer.end();
         first += elementBytes)
      std::reverse(first, first + elementBytes);
    return Error::success();
  };
}

/// Yields long doubles as doubles. Like NumPy, it takes them for this
/// machine's.
static ByteStream narrowLongDoubles(ByteStream source) {
  return [source = std::move(source)](
             MutableArrayRef<char> buffer) mutable -> Error {
    std::vector<long double> wide(buffer.size() / sizeof(double));
    if (Error error = source({reinterpret_cast<char *>(wide.data()),
                              wide.size() * sizeof(long double)}))
      return error;
    const std::vector<double> narrow(wide.begin(), wide.end());
    std::memcpy(buffer.data(), narrow.data(), buffer.size());
    return Error::success();
  };
}

/// Starts a pass over the elements in the order in which they are stored.
static StreamOrError startPass(const StreamOpener &openBytes,
                               uint64_t totalBytes, NpyHeader &header) {
  StreamOrError stream = openBytes();
  if (!stream)
    return stream;
  if (Error error = readNpyHeader(*stream, totalBytes).moveInto(header))
    return error;
  if (header.swapBytes)
    *stream = swapBytes(std::move(*stream), header.getStoredBytes());
  if (header.isLongDouble)
    *stream = narrowLongDoubles(std::move(*stream));
  return stream;
}

/// The row-major place in a row of the element that is stored `column`th.
static int64_t getPlaceInRow(ArrayRef<int64_t> shape, int64_t column) {
  int64_t place = 0;
  for (int64_t size : shape) {
    place = place * size + column % size;
    column /= size;
  }
  return place;
}

Expected<TensorSpec> NpyArray::getSpec() const {
  NpyHeader header;
  if (Error error = startPass(openBytes, totalBytes, header).takeError())
    return error;
  return TensorSpec{getName().str(), header.type, header.shape};
}

StreamOrError NpyArray::open() const {
  NpyHeader header;
  StreamOrError elements = startPass(openBytes, totalBytes, header);
  if (!elements || !header.fortranOrder || header.shape.size() < 2)
    return elements;

  // A row is a slice along the first axis, and each pass over a column-major
  // array gathers a block of rows.
  const int64_t rows = header.shape.front();
  const TensorSpec row{"", header.type, ArrayRef(header.shape).drop_front()};
  return joinPieces([=, *this, nextRow = int64_t{0}](
                        std::vector<char> &block) mutable -> Error {
    if (nextRow == rows)
      return createStringError("it ends too early");
    StreamOrError source = startPass(openBytes, totalBytes, header);
    if (!source)
      return source.takeError();

    int64_t width = getInfo(row.type).bytes, rowBytes = row.getBytes();
    int64_t count =
        std::clamp<int64_t>(gatherBytes / rowBytes, 1, rows - nextRow);
    block.resize(count * rowBytes);
    std::vector<char> column(rows * width);
    for (int64_t i = 0, end = row.getNumElements(); i < end; ++i) {
      if (Error error = (*source)(column))
        return error;
      int64_t offset = getPlaceInRow(row.shape, i) * width;
      for (int64_t j = 0; j < count; ++j)
        std::copy_n(&column[(nextRow + j) * width], width,
                    &block[j * rowBytes + offset]);
    }
    nextRow += count;
    return Error::success();
  });
}

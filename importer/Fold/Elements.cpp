//===- Elements.cpp - Reads and writes constants a batch at a time --------===//

#include "importer/Fold/Elements.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

void importer::forEachBatch(int64_t total,
                            function_ref<void(int64_t, int64_t)> visit) {
  for (int64_t first = 0; first < total; first += batchSize)
    visit(first, std::min(batchSize, total - first));
}

nn::Shape importer::getBroadcastStrides(ArrayRef<int64_t> shape) {
  nn::Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = shape[axis] == 1 ? 0 : stride;
    stride *= shape[axis];
  }
  return strides;
}

MutableArrayRef<int64_t> StridedWalk::next(int64_t count) {
  offsets.resize(count);
  for (int64_t &slot : offsets) {
    slot = offset;
    for (size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++position[axis] < shape[axis])
        break;
      offset -= strides[axis] * std::exchange(position[axis], 0);
    }
  }
  return offsets;
}

template <size_t Bytes>
static void copySized(const nn::ConstantData &source, ArrayRef<int64_t> offsets,
                      char *destination) {
  for (int64_t offset : offsets) {
    std::memcpy(destination, source.getAddress(offset), Bytes);
    destination += Bytes;
  }
}

void importer::copyElements(const nn::ConstantData &source,
                            ArrayRef<int64_t> offsets, char *destination) {
  static constexpr std::array copiers = {copySized<1>, copySized<2>,
                                         copySized<4>, copySized<8>};
  int64_t bytes = nn::getElementBytes(source.getAttr().getElementType());
  copiers[llvm::Log2_64(bytes)](source, offsets, destination);
}

static std::vector<float> tabulate(const llvm::fltSemantics &semantics) {
  std::vector<float> values(1 << 16);
  for (auto [bits, value] : llvm::enumerate(values))
    value = APFloat(semantics, APInt(16, bits)).convertToFloat();
  return values;
}

/// The value of each bit pattern of a 16-bit float type.
static ArrayRef<float> getHalfValues(Type type) {
  if (type.isF16()) {
    static const std::vector<float> values = tabulate(APFloat::IEEEhalf());
    return values;
  }
  static const std::vector<float> values = tabulate(APFloat::BFloat());
  return values;
}

void importer::loadCells(const nn::ConstantData &source,
                         ArrayRef<int64_t> offsets, Cell *cells) {
  Type type = source.getAttr().getElementType();
  if (isa<IntegerType>(type)) {
    for (int64_t offset : offsets)
      (cells++)->integer = source.getInteger(offset);
  } else if (type.isF32()) {
    for (int64_t offset : offsets)
      (cells++)->real = source.get<float>(offset);
  } else if (type.isF64()) {
    for (int64_t offset : offsets)
      (cells++)->real = source.get<double>(offset);
  } else {
    ArrayRef<float> values = getHalfValues(type);
    for (int64_t offset : offsets)
      (cells++)->real = values[source.get<uint16_t>(offset)];
  }
}

void importer::storeCells(ArrayRef<Cell> cells, Type type, char *destination) {
  int64_t bytes = nn::getElementBytes(type);
  if (type.isF32()) {
    llvm::transform(cells, reinterpret_cast<float *>(destination),
                    [](Cell cell) { return static_cast<float>(cell.real); });
  } else if (type.isF16() || type.isBF16()) {
    const llvm::fltSemantics &half = cast<FloatType>(type).getFloatSemantics();
    llvm::transform(
        cells, reinterpret_cast<uint16_t *>(destination), [&](Cell cell) {
          APFloat value(cell.real);
          bool isInexact = false;
          value.convert(half, APFloat::rmNearestTiesToEven, &isInexact);
          return value.bitcastToAPInt().getZExtValue();
        });
  } else {
    for (auto [index, cell] : llvm::enumerate(cells))
      std::memcpy(destination + (index * bytes), &cell, bytes);
  }
}

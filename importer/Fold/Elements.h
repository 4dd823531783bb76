//===- Elements.h - Reads and writes constants a batch at a time ----------===//

#ifndef PQ_IMPORTER_FOLD_ELEMENTS_H
#define PQ_IMPORTER_FOLD_ELEMENTS_H

#include "dialect/NN/IR/BodyInterpreter.h"
#include "dialect/NN/IR/Constants.h"

namespace pq::importer {

using nn::Cell;

/// Work is done in batches of this many elements, to spread its dispatch.
constexpr int64_t batchSize = 1024;

/// Calls `visit(first, count)` for the batches that make up `total` elements.
void forEachBatch(int64_t total,
                  llvm::function_ref<void(int64_t, int64_t)> visit);

/// Row-major strides, with 0 for a size of 1 so that it broadcasts.
nn::Shape getBroadcastStrides(llvm::ArrayRef<int64_t> shape);

/// Walks a shape in row-major order, giving `start + position * strides`.
class StridedWalk {
public:
  StridedWalk(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides,
              int64_t start = 0)
      : shape(shape), strides(strides), position(shape.size()), offset(start) {}

  /// The next `count` offsets, which are valid until the next call.
  llvm::MutableArrayRef<int64_t> next(int64_t count);

private:
  nn::Shape shape;
  nn::Shape strides;
  nn::Shape position;
  int64_t offset;
  std::vector<int64_t> offsets;
};

void copyElements(const nn::ConstantData &source,
                  llvm::ArrayRef<int64_t> offsets, char *destination);

void loadCells(const nn::ConstantData &source, llvm::ArrayRef<int64_t> offsets,
               Cell *cells);

void storeCells(llvm::ArrayRef<Cell> cells, mlir::Type type, char *destination);

} // namespace pq::importer

#endif // PQ_IMPORTER_FOLD_ELEMENTS_H

//===- LoopNest.cpp - Stores a tensor element by element ------------------===//

#include "codegen/Kernels/LoopNest.h"
#include "codegen/Kernels/VectorLoops.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::getShape;

namespace {
/// A way to cut the result into rows, and the ops that compute one value for
/// each. With no such ops, the whole result is one row.
struct Rows {
  nn::Shape domain;
  nn::Shape perRow;
  SmallVector<Operation *> ops;
};
} // namespace

static Rows findRows(Value tensor, ArrayRef<Operation *> ops) {
  Rows rows;
  rows.domain = nn::Shape(getShape(tensor));
  rows.perRow.assign(rows.domain.size(), 1);
  for (Operation *op : ops) {
    if (!isa<nn::ReduceOp, nn::SoftmaxOp>(op))
      continue;
    nn::Shape domain(getShape(op->getOperand(0)));
    nn::Shape perRow(getShape(op->getResult(0)));
    if (auto softmax = dyn_cast<nn::SoftmaxOp>(op))
      perRow[softmax.getAxis()] = 1;
    if (ShapedType::getNumElements(domain) !=
        nn::getTensorType(tensor).getNumElements())
      continue;
    if (rows.ops.empty())
      rows = {domain, perRow, {}};
    if (domain == rows.domain && perRow == rows.perRow)
      rows.ops.push_back(op);
  }
  return rows;
}

static bool isBytes(Value tensor) {
  return getStorageType(tensor).isInteger(8);
}

/// Work on nothing wider than bytes fills a register with them.
static int64_t chooseLanes(ArrayRef<Operation *> ops, Evaluator &evaluator) {
  bool onlyBytes = llvm::all_of(ops, [](Operation *op) {
    return isBytes(op->getResult(0)) &&
           llvm::all_of(op->getOperands(), isBytes);
  });
  return onlyBytes && !ops.empty()
             ? evaluator.getEmitter().getIsa().registerBytes
             : evaluator.getLoopLanes();
}

void codegen::emitLoopNest(Value tensor, ArrayRef<Operation *> ops,
                           Buffer destination, Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  Rows rows = findRows(tensor, ops);
  nn::Shape rowShape;
  for (auto [size, count] : llvm::zip(rows.domain, rows.perRow))
    rowShape.push_back(size / count);

  int64_t lanes = chooseLanes(ops, evaluator);
  forEachVector(emitter, rows.perRow, lanes, [&](ArrayRef<Index> row) {
    for (Operation *op : rows.ops)
      evaluator.prepareRow(op, row);
    int64_t lanesLeft = countLanes(row) > 1 ? 1 : lanes;
    forEachVector(emitter, rowShape, lanesLeft, [&](ArrayRef<Index> step) {
      Indices at;
      for (auto [outer, inner] : llvm::zip(row, step))
        at.push_back(outer + inner);
      Index offset = linearize(at, rows.domain);
      Lanes element = getShape(tensor) == ArrayRef(rows.domain)
                          ? evaluator.evaluate(tensor, at)
                          : evaluator.evaluateFlat(tensor, offset);
      emitter.store(element, destination, offset);
    });
  });
}

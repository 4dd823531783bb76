//===- LoopKernel.cpp - Kernels with no contraction -----------------------===//

#include "codegen/Kernels/LoopKernel.h"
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

static Rows findRows(nn::KernelOp kernel) {
  Rows rows;
  rows.domain = nn::Shape(getShape(kernel));
  rows.perRow.assign(rows.domain.size(), 1);
  for (Operation &op : *kernel.getBody()) {
    if (!isa<nn::ReduceOp, nn::SoftmaxOp>(op))
      continue;
    nn::Shape domain(getShape(op.getOperand(0)));
    nn::Shape perRow(getShape(op.getResult(0)));
    if (auto softmax = dyn_cast<nn::SoftmaxOp>(op))
      perRow[softmax.getAxis()] = 1;
    if (ShapedType::getNumElements(domain) != kernel.getType().getNumElements())
      continue;
    if (rows.ops.empty())
      rows = {domain, perRow, {}};
    if (domain == rows.domain && perRow == rows.perRow)
      rows.ops.push_back(&op);
  }
  return rows;
}

static bool isBytes(Value tensor) {
  return getStorageType(tensor).isInteger(8);
}

/// A kernel on nothing wider than bytes fills a register with them.
static int64_t chooseLanes(nn::KernelOp kernel, Evaluator &evaluator) {
  bool onlyBytes =
      llvm::all_of(kernel.getBody()->without_terminator(), [](Operation &op) {
        return isBytes(op.getResult(0)) &&
               llvm::all_of(op.getOperands(), isBytes);
      });
  return onlyBytes ? evaluator.getEmitter().getIsa().registerBytes
                   : evaluator.getLoopLanes();
}

void codegen::emitLoopKernel(nn::KernelOp kernel, Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  Rows rows = findRows(kernel);
  nn::Shape rowShape;
  for (auto [size, count] : llvm::zip(rows.domain, rows.perRow))
    rowShape.push_back(size / count);

  int64_t lanes = chooseLanes(kernel, evaluator);
  forEachVector(emitter, rows.perRow, lanes, [&](ArrayRef<Index> row) {
    for (Operation *op : rows.ops)
      evaluator.prepareRow(op, row);
    int64_t lanesLeft = countLanes(row) > 1 ? 1 : lanes;
    forEachVector(emitter, rowShape, lanesLeft, [&](ArrayRef<Index> step) {
      Indices at;
      for (auto [outer, inner] : llvm::zip(row, step))
        at.push_back(outer + inner);
      Index offset = linearize(at, rows.domain);
      Value stored = kernel.getStoredValue();
      Lanes element = getShape(stored) == ArrayRef(rows.domain)
                          ? evaluator.evaluate(stored, at)
                          : evaluator.evaluateFlat(stored, offset);
      emitter.store(element, evaluator.getMemory().getResult(), offset);
    });
  });
}

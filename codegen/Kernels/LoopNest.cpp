//===- LoopNest.cpp - Stores a tensor element by element ------------------===//

#include "codegen/Kernels/LoopNest.h"
#include "codegen/Kernels/VectorLoops.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::getShape;

/// The softmax whose rows are the tensor's, so that each is prepared just once.
static nn::SoftmaxOp findSoftmax(Value tensor, ArrayRef<Operation *> ops) {
  for (Operation *op : llvm::reverse(ops))
    if (auto softmax = dyn_cast<nn::SoftmaxOp>(op))
      if (softmax.getType().getNumElements() ==
          nn::getTensorType(tensor).getNumElements())
        return softmax;
  return {};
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
             ? evaluator.getEmitter().getIsa().getByteLanes()
             : evaluator.getLoopLanes();
}

void codegen::emitLoopNest(Value tensor, ArrayRef<Operation *> ops,
                           Buffer destination, Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  // With no softmax, the whole tensor is one row.
  nn::SoftmaxOp softmax = findSoftmax(tensor, ops);
  ArrayRef<int64_t> domain = getShape(softmax ? softmax.getResult() : tensor);
  nn::Shape rows(domain.size(), 1);
  nn::Shape rowShape(domain);
  if (softmax) {
    std::swap(rows, rowShape);
    std::swap(rows[softmax.getAxis()], rowShape[softmax.getAxis()]);
  }

  int64_t lanes = chooseLanes(ops, evaluator);
  Sharing *sharing = evaluator.getMemory().share(tensor);
  forEachVector(
      emitter, rows, lanes,
      [&](ArrayRef<Index> row) {
        if (softmax)
          evaluator.prepareRow(softmax, row);
        int64_t lanesLeft = countLanes(row) > 1 ? 1 : lanes;
        forEachVector(
            emitter, rowShape, lanesLeft,
            [&](ArrayRef<Index> step) {
              Indices at;
              for (auto [outer, inner] : llvm::zip(row, step))
                at.push_back(outer + inner);
              Index offset = linearize(at, domain);
              Lanes element = getShape(tensor) == domain
                                  ? evaluator.evaluate(tensor, at)
                                  : evaluator.evaluateFlat(tensor, offset);
              emitter.store(element, destination, offset);
            },
            sharing);
      },
      sharing);
}

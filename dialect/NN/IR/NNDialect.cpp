//===- NNDialect.cpp - The nn dialect -------------------------------------===//

#include "dialect/NN/IR/NNOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pq;
using namespace pq::nn;

#include "dialect/NN/IR/NNDialect.cpp.inc"
#include "dialect/NN/IR/NNEnums.cpp.inc"

#define GET_OP_CLASSES
#include "dialect/NN/IR/NNOps.cpp.inc"

void NNDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialect/NN/IR/NNOps.cpp.inc"
      >();
}

Operation *MapOp::getOnlyScalarOp() {
  Operation *first = &getBody()->front();
  bool isAlone = llvm::hasNItems(*getBody(), 2) && first->hasOneUse() &&
                 llvm::equal(first->getOperands(), getBody()->getArguments());
  return isAlone ? first : nullptr;
}

Value KernelOp::getStoredValue() {
  return getBody()->getTerminator()->getOperand(0);
}

int64_t nn::getOutputChannelAxis(Operation *contraction) {
  auto matmul = dyn_cast<MatMulOp>(contraction);
  if (!matmul)
    return 0;
  return matmul.getRhs().getType().getRank() - (matmul.getTransposed() ? 2 : 1);
}

//===- InputRounding.cpp - Products that round their input to int16 -------===//

#include "dialect/NN/IR/InputRounding.h"
#include "dialect/NN/IR/NNOps.h"

using namespace mlir;
using namespace pq;

static constexpr int64_t minInputChannels = 32;
static constexpr int64_t minOutputChannels = 48;

bool nn::isPointwise(Operation *contraction) {
  auto conv = dyn_cast<ConvOp>(contraction);
  if (!conv)
    return true;
  for (auto [axis, stride] : llvm::enumerate(conv.getStrides())) {
    int64_t last = (nn::getShape(conv)[axis + 1] - 1) * stride;
    if (nn::getShape(conv.getFilter())[axis + 2] != 1 ||
        conv.getPads()[axis] != 0 ||
        last >= nn::getShape(conv.getInput())[axis + 1])
      return false;
  }
  return conv.getGroups() == 1;
}

bool nn::canRoundInput(Operation *contraction) {
  return isPointwise(contraction) ||
         (cast<ConvOp>(contraction).getGroups() == 1 &&
          getShape(contraction->getOperand(0)).front() == 1);
}

bool nn::gainsByRoundingInput(Operation *contraction) {
  return isPointwise(contraction) &&
         getShape(contraction->getOperand(0)).back() >= minInputChannels &&
         getShape(contraction->getResult(0)).back() >= minOutputChannels;
}

//===- Masks.cpp - Finds the tensors that hold a softmax's mask -----------===//

#include "quantizer/Masks.h"

#include "dialect/NN/IR/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

MaskAnalysis::MaskAnalysis(func::FuncOp network) {
  propagateExtents(network.front());
  markSoftmaxInputs(network.front());
}

bool MaskAnalysis::mayBeNonFinite(Value tensor) const {
  return extents.lookup(tensor) == Extent::NonFinite;
}

bool MaskAnalysis::feedsSoftmax(Value tensor) const {
  return softmaxInputs.contains(tensor);
}

bool MaskAnalysis::isMask(Value tensor) const {
  return extents.lookup(tensor) != Extent::Ordinary && feedsSoftmax(tensor);
}

MaskAnalysis::Extent MaskAnalysis::classify(double value) {
  if (!std::isfinite(value))
    return Extent::NonFinite;
  return std::abs(value) >= nn::minMaskMagnitude ? Extent::Huge
                                                 : Extent::Ordinary;
}

MaskAnalysis::Extent MaskAnalysis::inferExtent(Operation *op) {
  auto ofOperand = [&](unsigned index) {
    return extents.lookup(op->getOperand(index));
  };
  auto ofAnyOperand = [&](Operation *) {
    Extent extent = Extent::Ordinary;
    for (Value operand : op->getOperands())
      extent = std::max(extent, extents.lookup(operand));
    return extent;
  };
  if (nn::isView(op))
    return ofAnyOperand(op);
  return TypeSwitch<Operation *, Extent>(op)
      .Case([](nn::ConstantOp constant) {
        Extent extent = Extent::Ordinary;
        if (!constant.getValue().getElementType().isF32())
          return extent;
        nn::ConstantData data(constant.getValue());
        for (int64_t i = 0, size = data.size(); i < size; ++i)
          extent = std::max(extent, classify(data.get<float>(i)));
        return extent;
      })
      .Case([](arith::ConstantOp constant) {
        auto value = dyn_cast<FloatAttr>(constant.getValue());
        return value ? classify(value.getValueAsDouble()) : Extent::Ordinary;
      })
      .Case<nn::KernelOp, nn::MapOp>([&](auto parent) {
        Block &body = *parent.getBody();
        for (BlockArgument argument : body.getArguments()) {
          Extent extent = ofOperand(argument.getArgNumber());
          extents[argument] = extent;
        }
        propagateExtents(body);
        return extents.lookup(body.getTerminator()->getOperand(0));
      })
      .Case<nn::ConvOp, nn::MatMulOp>([&](auto contraction) {
        return extents.lookup(contraction.getBias());
      })
      .Case([&](nn::SoftmaxOp softmax) {
        return softmax.getLog() ? ofOperand(0) : Extent::Ordinary;
      })
      .Case<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp,
            arith::SelectOp, arith::ExtFOp, arith::TruncFOp, math::FmaOp>(
          ofAnyOperand)
      .Case([&](arith::DivFOp) { return ofOperand(0); })
      // An open bound of a clip is huge too, but is not passed on.
      .Case<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
            arith::MinNumFOp>(
          [&](Operation *) { return std::min(ofOperand(0), ofOperand(1)); })
      .Default([](Operation *) { return Extent::Ordinary; });
}

void MaskAnalysis::propagateExtents(Block &block) {
  for (Operation &op : block) {
    Extent extent = inferExtent(&op);
    if (extent != Extent::Ordinary)
      extents[op.getResult(0)] = extent;
  }
}

void MaskAnalysis::markSoftmaxInputs(Block &block) {
  for (Operation &op : llvm::reverse(block)) {
    if (auto kernel = dyn_cast<nn::KernelOp>(op)) {
      if (feedsSoftmax(kernel))
        softmaxInputs.insert(kernel.getStoredValue());
      markSoftmaxInputs(*kernel.getBody());
      for (auto [argument, operand] :
           llvm::zip(kernel.getBody()->getArguments(), kernel.getInputs()))
        if (feedsSoftmax(argument))
          softmaxInputs.insert(operand);
      continue;
    }
    bool passesOn = isa<nn::MapOp>(op) || nn::isView(&op);
    if (isa<nn::SoftmaxOp>(op) || (passesOn && feedsSoftmax(op.getResult(0))))
      softmaxInputs.insert_range(op.getOperands());
  }
}

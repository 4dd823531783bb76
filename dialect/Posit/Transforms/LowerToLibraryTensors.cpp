//===- LowerToLibraryTensors.cpp - Loops for ops on whole tensors ---------===//

#include "dialect/Posit/Transforms/LowerToLibraryTensors.h"

#include "dialect/Posit/Codecs/Lanes.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace pq;
using namespace pq::posit;

using ElementBuilder =
    function_ref<Value(ImplicitLocOpBuilder &, Value element, Lanes scale)>;

template <typename Op>
static Value mapWithScale(ImplicitLocOpBuilder &outer, Op op,
                          ElementBuilder build) {
  auto body = [&](OpBuilder &builder, Location loc, ValueRange indices) {
    ImplicitLocOpBuilder b(loc, builder);
    SmallVector<Value> groups;
    for (auto [index, size, count] :
         llvm::zip(indices, op.getType().getShape(),
                   op.getScale().getType().getShape())) {
      const Value groupSize = arith::ConstantIndexOp::create(b, size / count);
      groups.push_back(arith::DivUIOp::create(b, index, groupSize));
    }
    const Value element = tensor::ExtractOp::create(b, op.getInput(), indices);
    const Lanes scale(b, tensor::ExtractOp::create(b, op.getScale(), groups));
    tensor::YieldOp::create(b, build(b, element, scale));
  };
  return tensor::GenerateOp::create(outer, op.getType(), ValueRange(), body);
}

static Value expand(ImplicitLocOpBuilder &outer, DequantizeOp op) {
  return mapWithScale(
      outer, op,
      [&](ImplicitLocOpBuilder &b, Value code, Lanes scale) -> Value {
        const Lanes value(b, ToFloatOp::create(b, b.getF32Type(), code));
        return (value + op.getOffset().convertToDouble()) * scale;
      });
}

static Value expand(ImplicitLocOpBuilder &outer, QuantizeOp op) {
  return mapWithScale(
      outer, op,
      [&](ImplicitLocOpBuilder &b, Value value, Lanes scale) -> Value {
        const Lanes scaled = Lanes(b, value).fma(
            scale.like(1.0) / scale, -op.getOffset().convertToDouble());
        return FromFloatOp::create(b, op.getType().getElementType(), scaled,
                                   op.getFlush(), op.getRoundingAttr());
      });
}

static Value expand(ImplicitLocOpBuilder &b, QuireMulAddOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getLhs().getType());
  if (!type)
    return {};
  const SmallVector<Value> zeros(type.getRank(),
                                 arith::ConstantIndexOp::create(b, 0));
  const SmallVector<Value> ones(type.getRank(),
                                arith::ConstantIndexOp::create(b, 1));
  SmallVector<Value> sizes;
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    sizes.push_back(b.createOrFold<tensor::DimOp>(op.getLhs(), axis));
  auto body = [&](OpBuilder &inner, Location loc, ValueRange indices,
                  ValueRange quire) -> scf::ValueVector {
    const Value lhs =
        tensor::ExtractOp::create(inner, loc, op.getLhs(), indices);
    const Value rhs =
        tensor::ExtractOp::create(inner, loc, op.getRhs(), indices);
    return {
        QuireMulAddOp::create(inner, loc, op.getType(), quire[0], lhs, rhs)};
  };
  return scf::buildLoopNest(b, op.getLoc(), zeros, sizes, ones,
                            ValueRange(op.getQuire()), body)
      .results[0];
}

void posit::expandTensorOps(Operation *root) {
  root->walk([](Operation *op) {
    TypeSwitch<Operation *>(op).Case<DequantizeOp, QuantizeOp, QuireMulAddOp>(
        [](auto whole) {
          ImplicitLocOpBuilder b(whole.getLoc(), whole);
          if (const Value replacement = expand(b, whole)) {
            whole.replaceAllUsesWith(replacement);
            whole.erase();
          }
        });
  });
}

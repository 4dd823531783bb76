//===- CoreCodes.cpp - Tensors that the core can multiply as they are -----===//

#include "codegen/Elements/CoreCodes.h"
#include "codegen/Elements/OpenSum.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

bool codegen::isWidenedExactly(posit::DequantizeOp op, PositFormat core) {
  posit::PositType type = posit::getPositElementType(op.getInput().getType());
  return type.getEs() == core.es && type.getWidth() <= core.width &&
         op.getOffset().isZero();
}

/// Gives 0 for zeros, which suit any scale.
std::optional<float> codegen::findSharedScale(Value tensor, PositFormat core) {
  auto getSplat = [](Value constant) -> std::optional<float> {
    std::optional<nn::ConstantData> data = nn::ConstantData::of(constant);
    if (!data || !data->isSplat())
      return std::nullopt;
    return data->get<float>(0);
  };
  if (getSplat(tensor) == 0)
    return 0;
  Operation *op = tensor.getDefiningOp();
  if (auto dequantize = dyn_cast_if_present<posit::DequantizeOp>(op))
    return isWidenedExactly(dequantize, core) ? getSplat(dequantize.getScale())
                                              : std::nullopt;
  // A gather's indices may themselves come of a sum.
  if (!op || !nn::isView(op) || isa<nn::GatherOp>(op))
    return std::nullopt;
  float shared = 0;
  for (Value input : op->getOperands()) {
    std::optional<float> scale = findSharedScale(input, core);
    if (!scale || (*scale != shared && *scale != 0 && shared != 0))
      return std::nullopt;
    if (*scale != 0)
      shared = *scale;
  }
  return shared;
}

Lanes codegen::evaluateCoreCode(Evaluator &evaluator, Value tensor,
                                ArrayRef<Index> at) {
  Emitter &emitter = evaluator.getEmitter();
  posit::PositType core = getCoreType(emitter);
  auto widen = [&](Value source,
                   ArrayRef<Index> where) -> std::optional<Lanes> {
    if (nn::ConstantData::of(source))
      return emitter.constant(core.getStorageType(), 0);
    auto dequantize = source.getDefiningOp<posit::DequantizeOp>();
    if (!dequantize)
      return std::nullopt;
    Value codes = dequantize.getInput();
    auto missing = static_cast<int>(
        core.getWidth() -
        posit::getPositElementType(codes.getType()).getWidth());
    Lanes code = evaluator.evaluate(codes, where).to(core.getStorageType());
    return missing == 0 ? code : code << missing;
  };
  // What the views remember here are codes, and not their values.
  Emitter::Scope scope(emitter);
  return evaluator.withOverride(widen).evaluate(tensor, at);
}

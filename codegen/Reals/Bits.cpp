//===- Bits.cpp - Integer operations that Lanes has no operator for -------===//

#include "codegen/Reals/Bits.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

template <typename Op, typename... Leading>
static Lanes combine(IrBuilder &b, Lanes left, Lanes::Operand right,
                     Leading... leading) {
  Lanes second = left.like(right);
  Value first = left.broadcast(second.size());
  return {b, Op::create(b, leading..., first, Value(second))};
}

static int getWidth(Lanes value) {
  return static_cast<int>(value.getElementType().getIntOrFloatBitWidth());
}

Lanes codegen::shiftRightSigned(IrBuilder &b, Lanes value,
                                Lanes::Operand distance) {
  return combine<arith::ShRSIOp>(b, value, distance);
}

Lanes codegen::exclusiveOr(IrBuilder &b, Lanes left, Lanes::Operand right) {
  return combine<arith::XOrIOp>(b, left, right);
}

Lanes codegen::isBelowUnsigned(IrBuilder &b, Lanes left, Lanes::Operand right) {
  return combine<arith::CmpIOp>(b, left, right, arith::CmpIPredicate::ult);
}

Lanes codegen::extendUnsigned(IrBuilder &b, Lanes value, Type element) {
  if (value.getElementType() == element)
    return value;
  return {b, arith::ExtUIOp::create(
                 b, withElementType(value.getType(), element), value)};
}

Lanes codegen::reinterpret(IrBuilder &b, Lanes vector, Type element) {
  int64_t lanes =
      vector.size() * getWidth(vector) / element.getIntOrFloatBitWidth();
  return {
      b, vector::BitCastOp::create(b, VectorType::get(lanes, element), vector)};
}

Lanes codegen::concatenate(IrBuilder &b, ArrayRef<Lanes> parts) {
  if (parts.size() == 1)
    return parts.front();
  Lanes front = concatenate(b, parts.take_front(parts.size() / 2));
  Lanes back = concatenate(b, parts.drop_front(parts.size() / 2));
  return {b, vector::ShuffleOp::create(
                 b, front, back,
                 llvm::to_vector(llvm::seq<int64_t>(2 * front.size())))};
}

Lanes codegen::isNonZero(Lanes value) { return value.unsignedMin(1); }

Lanes codegen::negateWhere(Lanes condition, Lanes value) {
  return value.unless(condition, value.like(0) - value);
}

Lanes codegen::clamp(Lanes value, Lanes::Operand low, Lanes::Operand high) {
  return value.max(low).min(high);
}

Lanes codegen::shiftEitherWay(Lanes value, Lanes distance) {
  int most = getWidth(value) - 1;
  Type type = value.getElementType();
  Lanes raised = value << clamp(distance, 0, most).to(type);
  return raised >> clamp(distance.like(0) - distance, 0, most).to(type);
}

Lanes codegen::multiplyHigh(IrBuilder &b, Lanes left, Lanes right) {
  Lanes wide = left.to(b.getI64Type());
  return getHighWord(b, wide * right.to(b.getI64Type()));
}

Lanes codegen::getHighWord(IrBuilder &b, Lanes value) {
  return (value >> 32).to(b.getI32Type());
}

Lanes codegen::getLowWord(IrBuilder &b, Lanes value) {
  return value.to(b.getI32Type());
}

Normalized codegen::shiftToTop(Lanes value) {
  if (!isa<VectorType>(value.getType())) {
    Lanes distance = (value | 1).apply<math::CountLeadingZerosOp>();
    return {value << distance, distance};
  }
  // LLVM may count the zeros of a vector by converting it to floats.
  int width = getWidth(value);
  Lanes distance = value.like(0);
  for (int step = width / 2; step > 0; step /= 2) {
    Lanes isClear = (value >> (width - step)).equals(0);
    value = value.unless(isClear, value << step);
    distance = distance | (isClear.to(value.getElementType()) & step);
  }
  return {value, distance};
}

LoopState codegen::branch(IrBuilder &b, Lanes condition,
                          function_ref<LoopState()> then,
                          function_ref<LoopState()> otherwise) {
  auto yield = [&](function_ref<LoopState()> body) {
    return [&, body](OpBuilder &, Location) {
      scf::YieldOp::create(b, llvm::to_vector_of<Value>(body()));
    };
  };
  auto choice = scf::IfOp::create(b, b.getLoc(), Value(condition), yield(then),
                                  yield(otherwise));
  LoopState results;
  for (Value result : choice.getResults())
    results.emplace_back(b, result);
  return results;
}

LoopState
codegen::iterate(IrBuilder &b, Lanes::Operand count, const LoopState &state,
                 function_ref<LoopState(Lanes, const LoopState &)> step) {
  auto wrap = [&](ValueRange values) {
    LoopState wrapped;
    for (Value value : values)
      wrapped.emplace_back(b, value);
    return wrapped;
  };
  Lanes first(b, arith::ConstantOp::create(b, b.getI32IntegerAttr(0)));
  Value end = first.like(count);
  auto loop = scf::ForOp::create(b, Value(first), end, Value(first.like(1)),
                                 llvm::to_vector_of<Value>(state));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  LoopState next =
      step({b, loop.getInductionVar()}, wrap(loop.getRegionIterArgs()));
  scf::YieldOp::create(b, llvm::to_vector_of<Value>(next));
  return wrap(loop.getResults());
}

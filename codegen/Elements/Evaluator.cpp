//===- Evaluator.cpp - Elements of views, maps and conversions ------------===//

#include "codegen/Elements/Evaluator.h"
#include "codegen/Loops/Shuffles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::getShape;

Lanes codegen::anyLane(Emitter &emitter, Lanes flags) {
  if (!isa<VectorType>(flags.getType()))
    return flags;
  return emitter.wrap(
      vector::ReductionOp::create(emitter, vector::CombiningKind::OR, flags));
}

Lanes Evaluator::evaluate(Value tensor, At indices) {
  Indices at;
  for (auto [index, size] : llvm::zip_equal(indices, getShape(tensor)))
    at.push_back(index.within(size));
  for (Override override : overrides)
    if (std::optional<Lanes> supplied = override(tensor, at))
      return *supplied;
  return emitter.remember(tensor.getAsOpaquePointer(),
                          linearize(at, getShape(tensor)),
                          [&] { return compute(tensor, at); });
}

Lanes Evaluator::evaluateFlat(Value tensor, const Index &offset) {
  return evaluate(tensor, emitter.delinearize(offset, getShape(tensor)));
}

Lanes Evaluator::evaluateGiven(Value tensor, const Index &offset, Value source,
                               Lanes value) const {
  auto supply = [&](Value other, At) {
    return other == source ? std::optional(value) : std::nullopt;
  };
  return withOverride(supply).evaluateFlat(tensor, offset);
}

Lanes Evaluator::evaluateViews(Value tensor, At indices,
                               function_ref<Lanes(Value, At)> getLeaf) {
  Evaluator inner = *this;
  auto follow = [&](Value below, At at) -> std::optional<Lanes> {
    Operation *op = below.getDefiningOp();
    return op && nn::isView(op) ? inner.compute(below, at) : getLeaf(below, at);
  };
  inner.overrides = {follow};
  return inner.evaluate(tensor, indices);
}

Lanes Evaluator::compute(Value tensor, At at) {
  auto load = [&] {
    return memory.load(tensor, linearize(at, getShape(tensor)));
  };
  if (isa<BlockArgument>(tensor) || memory.isHeld(tensor))
    return load();
  if (std::optional<Lanes> found = arithmetic.findShortcut(*this, tensor, at))
    return *found;
  return TypeSwitch<Operation *, Lanes>(tensor.getDefiningOp())
      .Case<nn::IotaOp, nn::SizesOp, nn::ReshapeOp, nn::RegroupOp,
            nn::TransposeOp, nn::SliceOp, nn::MovingSliceOp, nn::ConcatOp,
            nn::GatherOp, nn::MapOp, nn::ReduceOp, nn::PoolOp, nn::SoftmaxOp,
            posit::DequantizeOp, posit::QuantizeOp>(
          [&](auto op) { return compute(op, at); })
      .Default([&](Operation *) { return load(); });
}

Lanes Evaluator::compute(nn::IotaOp op, At at) {
  return emitter.materialize(at[op.getAxis()]).to(getStorageType(op));
}

Lanes Evaluator::compute(nn::SizesOp op, At at) {
  Type type = getStorageType(op);
  Lanes place = emitter.materialize(linearize(at, getShape(op)));
  Lanes chosen = emitter.constant(type, 0);
  for (auto [number, value] : llvm::enumerate(op.getValues().getExtents())) {
    Lanes own = emitter.materialize(emitter.getLength(value - value.min()));
    chosen = chosen.unless(place.equals(static_cast<int64_t>(number)),
                           own.to(type) + value.min());
  }
  return chosen;
}

Lanes Evaluator::compute(nn::RegroupOp op, At at) {
  const Index offset =
      emitter.densify(linearize(at, getShape(op)), nn::getExtents(op));
  return evaluate(op.getInput(), emitter.delinearizeDense(
                                     offset, nn::getExtents(op.getInput())));
}

Lanes Evaluator::compute(nn::MovingSliceOp op, At at) {
  Indices source(at);
  source[op.getAxis()] = at[op.getAxis()] * op.getStep() +
                         emitter.getLength(op.getStart().getExtents().front());
  return evaluate(op.getInput(), source);
}

Lanes Evaluator::compute(nn::ReshapeOp op, At at) {
  return evaluateFlat(op.getInput(), linearize(at, getShape(op)));
}

Lanes Evaluator::compute(nn::TransposeOp op, At at) {
  Indices source(at.size());
  for (auto [index, axis] : llvm::zip(at, op.getPermutation()))
    source[axis] = index;
  return evaluate(op.getInput(), source);
}

Lanes Evaluator::compute(nn::SliceOp op, At at) {
  Indices source;
  for (auto [index, start, step] : llvm::zip(at, op.getStarts(), op.getSteps()))
    source.push_back(index * step + start);
  for (auto [index, start, own, length] :
       llvm::zip(source, sliceStarts.lookup(op), emitter.getDomain(op),
                 emitter.getDomain(op.getInput()))) {
    index = index + start;
    if (own.isConstant() && own.max() > 1 && !length.isConstant())
      index = emitter.clamp(index, 0, length - 1);
  }
  return evaluate(op.getInput(), source);
}

namespace {
/// Lanes that alternate across a boundary, as those of a channel shuffle do.
struct Alternation {
  static std::optional<Alternation> of(const Index &index, int64_t boundary);

  /// The lanes of the other side repeat a lane of this one.
  Index getSide(Emitter &emitter, bool back) const;

  LanePattern pattern;
  SmallVector<bool> isBack = {};
};
} // namespace

std::optional<Alternation> Alternation::of(const Index &index,
                                           int64_t boundary) {
  std::optional<LanePattern> pattern = LanePattern::of(index);
  if (!pattern || index.getLaneStride())
    return std::nullopt;
  Alternation alternation{*pattern};
  for (int64_t offset : pattern->offsets) {
    alternation.isBack.push_back(pattern->base.min() + offset >= boundary);
    if (alternation.isBack.back() != (pattern->base.max() + offset >= boundary))
      return std::nullopt;
  }
  if (llvm::all_equal(alternation.isBack))
    return std::nullopt;
  return alternation;
}

Index Alternation::getSide(Emitter &emitter, bool back) const {
  LanePattern side = pattern;
  int64_t own = pattern.offsets[llvm::find(isBack, back) - isBack.begin()];
  for (auto [offset, isBeyond] : llvm::zip(side.offsets, isBack))
    if (isBeyond != back)
      offset = own;
  return side.toIndex(emitter);
}

Lanes Evaluator::selectPart(ValueRange parts, size_t axis, At at) {
  if (parts.size() == 1)
    return evaluate(parts.front(), at);
  ValueRange front = parts.take_front(parts.size() / 2);
  Extent boundary;
  for (Value part : front)
    boundary = boundary + nn::getExtents(part)[axis];
  const int64_t frontSize = boundary.max();
  auto select = [&](ValueRange side, const Index &index, int64_t size) {
    Indices within(at);
    within[axis] = index.within(size);
    return selectPart(side, axis, within);
  };
  ValueRange back = parts.drop_front(front.size());
  Index beyond = at[axis] - emitter.getLength(boundary);
  auto selectFront = [&] { return select(front, at[axis], frontSize); };
  auto selectBack = [&] { return select(back, beyond, beyond.max() + 1); };
  if (beyond.max() < 0)
    return selectFront();
  if (beyond.min() >= 0)
    return selectBack();

  if (std::optional<Alternation> lanes = Alternation::of(at[axis], frontSize);
      lanes && boundary.isFixed() && shufflesFreely(emitter.getIsa())) {
    Lanes first = select(front, lanes->getSide(emitter, false), frontSize);
    Lanes second = select(back, lanes->getSide(emitter, true) - frontSize,
                          beyond.max() + 1);
    return blend(emitter, first, second, lanes->isBack);
  }

  // Dividing by a power of two shows whether aligned vectors can straddle the
  // boundary, and gives -1 before it and 0 after.
  Index side =
      emitter.floorDiv(beyond, static_cast<int64_t>(llvm::NextPowerOf2(
                                   std::max(at[axis].max(), -beyond.min()))));
  if (side.getLanes() > 1) {
    emitter.reportDivergence(beyond);
    return selectFront();
  }
  // An override may change the elements' type, which only the code reveals.
  auto type = [&] {
    Block discarded;
    OpBuilder::InsertionGuard guard(emitter);
    Emitter::Scope scope(emitter);
    emitter.setInsertionPointToEnd(&discarded);
    return evaluate(front.front(), Indices(at.size())).getElementType();
  }();
  Buffer chosen = emitter.createVariable(
      emitter.constant(type, 0).broadcast(countLanes(at)));
  emitter.ifWithin(
      side, 1, [&] { emitter.write(chosen, selectBack()); },
      [&] { emitter.write(chosen, selectFront()); });
  return emitter.read(chosen);
}

Lanes Evaluator::compute(nn::ConcatOp op, At at) {
  SmallVector<Value> parts =
      llvm::filter_to_vector(op.getInputs(), [&](Value part) {
        return getShape(part)[op.getAxis()] != 0;
      });
  return selectPart(parts, op.getAxis(), at);
}

Lanes Evaluator::guard(Lanes holds, Lanes value, Lanes fallback,
                       nn::Fault fault) {
  Lanes failed = anyLane(emitter, holds.equals(0));
  emitter.write(status,
                emitter.read(status).unless(failed, static_cast<int>(fault)));
  return fallback.unless(holds, value);
}

Index Evaluator::evaluatePosition(Value indices, At at, const Index &size) {
  Lanes position = evaluate(indices, at).to(emitter.getI64Type());
  Lanes length = emitter.materialize(size).to(emitter.getI64Type());
  Lanes fromEnd = position + length;
  position = position.unless(position < 0, fromEnd);
  Lanes holds = emitter.wrap(
      arith::CmpIOp::create(emitter, arith::CmpIPredicate::ult, position,
                            length.broadcast(position.size())));
  position =
      guard(holds, position, position.like(0), nn::Fault::IndexOutOfRange);
  return emitter.getVariable(position.to(emitter.getOffsetType()), size.max());
}

Lanes Evaluator::compute(nn::GatherOp op, At at) {
  Indices source(at);
  source[op.getAxis()] = evaluatePosition(
      op.getIndices(), at, emitter.getDomain(op.getInput())[op.getAxis()]);
  return evaluate(op.getInput(), source);
}

/// Clones a scalar op onto operands that may be vectors.
static void cloneOnLanes(Emitter &emitter, Operation &scalarOp,
                         IRMapping &mapping) {
  int64_t lanes = 1;
  for (Value operand : scalarOp.getOperands())
    lanes = std::max(lanes, emitter.wrap(mapping.lookup(operand)).size());
  IRMapping widened;
  for (Value operand : scalarOp.getOperands())
    widened.map(operand,
                Value(emitter.wrap(mapping.lookup(operand)).broadcast(lanes)));
  Operation *clone = emitter.clone(scalarOp, widened);
  if (lanes > 1)
    for (Value result : clone->getResults())
      result.setType(VectorType::get(lanes, result.getType()));
  mapping.map(scalarOp.getResults(), clone->getResults());

  // ONNX leaves the sign of a zero open, and fixing it takes instructions.
  TypeSwitch<Operation *>(clone).Case<arith::MaximumFOp, arith::MinimumFOp>(
      [](auto extremum) { extremum.setFastmath(arith::FastMathFlags::nsz); });
}

Lanes Evaluator::compute(nn::MapOp op, At at) {
  IRMapping mapping;
  Block *body = op.getBody();
  for (auto [argument, input] : llvm::zip(body->getArguments(), op.getInputs()))
    mapping.map(argument, Value(evaluate(input, at)));
  auto get = [&](Value scalar) { return emitter.wrap(mapping.lookup(scalar)); };
  for (Operation &scalarOp : body->without_terminator()) {
    if (auto check = dyn_cast<nn::GuardOp>(scalarOp))
      mapping.map(check.getResult(),
                  Value(guard(get(check.getCondition()), get(check.getValue()),
                              get(check.getFallback()), check.getFault())));
    else
      cloneOnLanes(emitter, scalarOp, mapping);
  }
  return get(body->getTerminator()->getOperand(0));
}

Index Evaluator::locateScale(Value tensor, Value scale, At at) {
  Indices block;
  for (auto [index, size, count] :
       llvm::zip(at, getShape(tensor), getShape(scale)))
    block.push_back(count == 1 ? Index()
                               : emitter.floorDiv(index, size / count));
  return linearize(block, getShape(scale));
}

/// Even a single scale is loaded, so that it does not tell kernels apart.
Lanes Evaluator::loadScale(Value scale, const Index &offset, bool inverted) {
  std::optional<nn::ConstantData> data = nn::ConstantData::of(scale);
  if (!data) {
    Lanes value = evaluateFlat(scale, offset);
    return inverted ? value.like(1) / value : value;
  }
  const char *key = static_cast<const char *>(scale.getAsOpaquePointer());
  return memory.loadTable(key + (inverted ? 1 : 0), offset, [&] {
    std::vector<float> values(data->size());
    for (auto [index, value] : llvm::enumerate(values)) {
      auto stored = data->get<float>(static_cast<int64_t>(index));
      value = inverted ? 1 / stored : stored;
    }
    return values;
  });
}

/// A vector along a row meets only a few blocks, which saves a load for each
/// lane.
Lanes Evaluator::loadScaleOf(posit::DequantizeOp op, At at) {
  Value scale = op.getScale();
  auto load = [&](At where) {
    return loadScale(scale, locateScale(op, scale, where), /*inverted=*/false);
  };
  if (locateScale(op, scale, at).getLaneStride() ||
      at.back().getLaneStride() != 1 || countLanes(at.drop_back()) > 1)
    return load(at);
  int64_t lanes = at.back().getLanes();
  int64_t blockSize = getShape(op).back() / getShape(scale).back();
  constexpr int64_t maxBoundaries = 4;
  if (lanes > maxBoundaries * blockSize)
    return load(at);

  Index first = at.back() - emitter.getLaneNumber(lanes);
  Indices probe(at);
  probe.back() = first;
  Lanes scales = load(probe);
  Type word = emitter.getI32Type();
  Lanes lane = emitter.materialize(emitter.getLaneNumber(lanes)).to(word);
  for (int64_t covered = 0; covered < lanes - 1; covered += blockSize) {
    probe.back() = first + std::min(covered + blockSize, lanes - 1);
    Lanes next = load(probe);
    Index boundary =
        emitter.floorDiv(probe.back(), blockSize) * blockSize - first;
    scales = next.unless(lane < emitter.materialize(boundary).to(word), scales);
  }
  return scales;
}

Lanes Evaluator::compute(posit::DequantizeOp op, At at) {
  return dequantize(emitter, op, evaluate(op.getInput(), at),
                    [&] { return loadScaleOf(op, at); });
}

Lanes Evaluator::compute(posit::QuantizeOp op, At at) {
  Lanes value = evaluate(op.getInput(), at);
  Lanes factor = loadScale(op.getScale(), locateScale(op, op.getScale(), at),
                           /*inverted=*/true);
  return quantize(emitter, op, value, factor);
}

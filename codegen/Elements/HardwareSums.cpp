//===- HardwareSums.cpp - Stored posits in the core's quire ---------------===//

#include "codegen/Elements/HardwareSums.h"
#include "codegen/Elements/QuireSum.h"
#include "posit/Encoding.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// A mean is subtracted from values near it, so it needs more bits than they.
static constexpr int sumBits = 16;

namespace {
/// The terms of a sum, as a product.
struct Factors {
  /// One or two tensors of stored posits, and their scales.
  SmallVector<Value, 2> stored;
  std::vector<float> scales;
  /// Tensors that are the same for every term.
  SmallVector<Value> common;
};

/// The code of a stored factor at one step of the sum.
using Reader = function_ref<Lanes(Value factor, At step)>;
} // namespace

bool codegen::isWidenedExactly(posit::DequantizeOp op, PositFormat core) {
  posit::PositType type = posit::getPositElementType(op.getInput().getType());
  return type.getEs() == core.es && type.getWidth() <= core.width &&
         op.getOffset().isZero();
}

/// Gives 0 for zeros, which suit any scale.
std::optional<float> codegen::findSharedScale(Value tensor, PositFormat core) {
  if (isZeros(tensor))
    return 0;
  Operation *op = tensor.getDefiningOp();
  if (auto dequantize = dyn_cast_if_present<posit::DequantizeOp>(op))
    if (std::optional<StoredPosits> posits = StoredPosits::of(tensor);
        posits && isWidenedExactly(dequantize, core))
      return posits->scale;
  // A gather's indices may themselves come of a sum.
  if (!isStaticView(op))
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

Lanes codegen::evaluateCoreCode(Evaluator &evaluator, Value tensor, At at) {
  Emitter &emitter = evaluator.getEmitter();
  posit::PositType core = getCoreType(emitter);
  auto widen = [&](Value source, At where) -> std::optional<Lanes> {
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

static bool addFactors(Value tensor, ArrayRef<int64_t> axes, PositFormat core,
                       Factors &factors) {
  if (llvm::all_of(axes, [&](int64_t axis) {
        return nn::getExtents(tensor)[axis] == 1;
      })) {
    factors.common.push_back(tensor);
    return true;
  }
  if (std::optional<float> scale = findSharedScale(tensor, core)) {
    factors.stored.push_back(tensor);
    factors.scales.push_back(*scale);
    return factors.stored.size() <= 2;
  }
  auto map = tensor.getDefiningOp<nn::MapOp>();
  return map && isa_and_present<arith::MulFOp>(map.getOnlyScalarOp()) &&
         llvm::all_of(map.getInputs(), [&](Value input) {
           return addFactors(input, axes, core, factors);
         });
}

/// `op` sums its operand along `axes`, in loops of `extents`.
static std::optional<Lanes> sumFactors(Operation *op, ArrayRef<int64_t> axes,
                                       const Domain &extents, At at,
                                       Reader read, Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  PositFormat core = getCoreType(emitter).getFormat();
  Factors factors;
  if (!getStorageType(op->getResult(0)).isF32() ||
      !addFactors(op->getOperand(0), axes, core, factors) ||
      factors.stored.empty())
    return std::nullopt;
  for (const Index &index : at)
    if (index.getLanes() > 1) {
      emitter.reportDivergence(index);
      return emitter.constant(emitter.getF32Type(), 0);
    }

  QuireSum sum(emitter);
  sum.loops(extents, [&](At step) {
    Lanes first = read(factors.stored.front(), step);
    sum.multiplyAdd(first, factors.stored.size() == 2
                               ? read(factors.stored.back(), step)
                               : first.like(int64_t{oneCode(core)}));
  });
  Lanes total = sum.read(evaluator.getMemory(), sumBits);
  for (int64_t number : llvm::seq(std::ssize(factors.scales)))
    total =
        total * evaluator.getMemory().loadTable(&op->getOpOperand(0), number,
                                                [&] { return factors.scales; });
  for (Value factor : factors.common)
    total = total * evaluator.evaluate(factor, at);
  return total;
}

static std::optional<Lanes> sumInQuire(nn::ReduceOp op, At at,
                                       Evaluator &evaluator) {
  Domain extents;
  for (int64_t axis : op.getAxes())
    extents.push_back(evaluator.getEmitter().getDomain(op.getInput())[axis]);
  auto read = [&](Value factor, At step) {
    Indices source(at);
    for (auto [axis, index] : llvm::zip(op.getAxes(), step))
      source[axis] = index;
    return evaluateCoreCode(evaluator, factor, source);
  };
  return sumFactors(op, op.getAxes(), extents, at, read, evaluator);
}

static std::optional<Lanes> sumInQuire(nn::PoolOp op, At at,
                                       Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  auto read = [&](Value factor, At tap) {
    // A tap outside the input adds 0.
    Buffer code = emitter.createVariable(
        emitter.constant(getCoreType(emitter).getStorageType(), 0));
    auto oneTap = [&](size_t axis, function_ref<void(const Index &)> visit) {
      visit(tap[axis]);
    };
    forEachPooled(emitter, op, at, oneTap, [&](At source) {
      emitter.write(code, evaluateCoreCode(evaluator, factor, source));
    });
    return emitter.read(code);
  };
  auto axes = llvm::to_vector(
      llvm::seq_inclusive<int64_t>(1, std::ssize(op.getWindow())));
  return sumFactors(op, axes, op.getWindow(), at, read, evaluator);
}

std::optional<Lanes> codegen::sumInHardware(Evaluator &evaluator, Value tensor,
                                            At at) {
  return TypeSwitch<Operation *, std::optional<Lanes>>(tensor.getDefiningOp())
      .Case<nn::ReduceOp, nn::PoolOp>([&](auto op) {
        return op.getCombiner() == nn::Combiner::Sum
                   ? sumInQuire(op, at, evaluator)
                   : std::nullopt;
      })
      .Default([](Operation *) { return std::nullopt; });
}

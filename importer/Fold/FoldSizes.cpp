//===- FoldSizes.cpp - Arithmetic on shapes that vary ---------------------===//
//
// A graph computes its shapes from those of its inputs, in ordinary operators.
// Where sizes vary, this follows those operators with extents for numbers.
//
//===----------------------------------------------------------------------===//

#include "importer/Fold/FoldSizes.h"
#include "dialect/NN/IR/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using nn::getShape;

static constexpr int64_t maxListLength = 64;
/// Integers are folded as they come, so only floats make chains.
static constexpr int maxChain = 8;
/// A float holds these exactly. Larger numbers may only be compared.
static constexpr int64_t maxExact = int64_t{1} << 40;
static constexpr int64_t maxDenominator = 1024;

namespace {

/// Exporters scale a size in floats, and then round it down.
struct Ratio {
  Extent numerator;
  int64_t denominator = 1;

  bool isSmall() const {
    return std::max(numerator.max(), -(numerator.min() + 1)) < maxExact &&
           denominator <= maxDenominator;
  }
};

} // namespace

/// Absent if it is not known.
using Number = std::optional<Ratio>;
using Numbers = SmallVector<Number>;

static Number ofFloat(double value) {
  if (std::abs(value) >= maxExact)
    return Ratio{value > 0 ? INT64_MAX : -INT64_MAX};
  for (int64_t denominator = 1; denominator <= maxDenominator; denominator *= 2)
    if (const double scaled = value * static_cast<double>(denominator);
        scaled == std::trunc(scaled))
      return Ratio{static_cast<int64_t>(scaled), denominator};
  return std::nullopt;
}

static Number ofAttribute(Attribute attribute) {
  if (auto real = dyn_cast<FloatAttr>(attribute))
    return ofFloat(real.getValueAsDouble());
  const APInt bits = cast<IntegerAttr>(attribute).getValue();
  return Ratio{bits.getBitWidth() == 1 ? bits.getBoolValue()
                                       : bits.getSExtValue()};
}

static Extent truncate(const Extent &dividend, int64_t divisor) {
  return maximum(dividend, 0).floorDiv(divisor) -
         maximum(0 - dividend, 0).floorDiv(divisor);
}

static Number divide(const Ratio &x, const Ratio &y, bool truncates) {
  const Extent dividend = x.numerator * y.denominator;
  const Extent divisor = y.numerator * x.denominator;
  if (std::optional<Extent> whole = dividend.divideExactly(divisor))
    return Ratio{*whole};
  if (!divisor.isFixed() || divisor.max() <= 0)
    return std::nullopt;
  return truncates ? Ratio{truncate(dividend, divisor.max())}
                   : Ratio{dividend, divisor.max()};
}

/// `holds` is given the sign of x - y, and must say the same at all sizes.
static Number compare(const Ratio &x, const Ratio &y,
                      function_ref<bool(int64_t)> holds) {
  const Extent lead = x.numerator * y.denominator - y.numerator * x.denominator;
  const auto low = std::clamp<int64_t>(lead.min(), -1, 1);
  const auto high = std::clamp<int64_t>(lead.max(), -1, 1);
  if (!llvm::all_equal(
          llvm::map_to_vector(llvm::seq_inclusive(low, high), holds)))
    return std::nullopt;
  return Ratio{holds(low) ? 1 : 0};
}

static Number interpretBinary(Operation *op, const Ratio &x, const Ratio &y) {
  const Extent left = x.numerator * y.denominator;
  const Extent right = y.numerator * x.denominator;
  const int64_t common = x.denominator * y.denominator;
  if (auto integers = dyn_cast<arith::CmpIOp>(op)) {
    if (integers.getPredicate() >= arith::CmpIPredicate::ult &&
        std::min(left.min(), right.min()) < 0)
      return std::nullopt;
    return compare(x, y, [&](int64_t sign) {
      return arith::applyCmpPredicate(integers.getPredicate(),
                                      APInt(2, sign < 0 ? 0 : 1),
                                      APInt(2, sign > 0 ? 0 : 1));
    });
  }
  if (auto reals = dyn_cast<arith::CmpFOp>(op))
    return compare(x, y, [&](int64_t sign) {
      return arith::applyCmpPredicate(reals.getPredicate(),
                                      APFloat(static_cast<double>(sign)),
                                      APFloat(0.0));
    });
  if (isa<arith::MinSIOp, arith::MinimumFOp, arith::MinNumFOp>(op))
    return Ratio{minimum(left, right), common};
  if (isa<arith::MaxSIOp, arith::MaximumFOp, arith::MaxNumFOp>(op))
    return Ratio{maximum(left, right), common};
  if (!x.isSmall() || !y.isSmall())
    return std::nullopt;

  auto onBits = [&](auto combine) {
    return left.isFixed() && right.isFixed()
               ? Number({combine(left.max(), right.max())})
               : std::nullopt;
  };
  return TypeSwitch<Operation *, Number>(op)
      .Case<arith::AddIOp, arith::AddFOp>(
          [&](auto) { return Ratio{left + right, common}; })
      .Case<arith::SubIOp, arith::SubFOp>(
          [&](auto) { return Ratio{left - right, common}; })
      .Case<arith::MulIOp, arith::MulFOp>(
          [&](auto) { return Ratio{x.numerator * y.numerator, common}; })
      .Case<arith::DivSIOp, arith::DivFOp>(
          [&](auto) { return divide(x, y, isa<arith::DivSIOp>(op)); })
      .Case([&](arith::RemSIOp) {
        const Number quotient = divide(x, y, /*truncates=*/true);
        return quotient ? Number({left - quotient->numerator * right})
                        : std::nullopt;
      })
      .Case([&](arith::AndIOp) { return onBits(std::bit_and()); })
      .Case([&](arith::OrIOp) { return onBits(std::bit_or()); })
      .Case([&](arith::XOrIOp) { return onBits(std::bit_xor()); })
      .Default(std::nullopt);
}

static Number interpretUnary(Operation *op, const Ratio &x) {
  const auto &[numerator, denominator] = x;
  if (isa<arith::ExtSIOp, arith::TruncIOp, arith::ExtFOp>(op))
    return x;
  if (!x.isSmall())
    return std::nullopt;
  return TypeSwitch<Operation *, Number>(op)
      .Case<arith::SIToFPOp>([&](auto) { return x; })
      .Case([&](arith::TruncFOp narrow) {
        return narrow.getType().isF32() ? Number(x) : std::nullopt;
      })
      .Case<arith::ExtUIOp, arith::UIToFPOp>(
          [&](auto) { return numerator.min() >= 0 ? Number(x) : std::nullopt; })
      .Case([&](arith::NegFOp) { return Ratio{0 - numerator, denominator}; })
      .Case(
          [&](math::FloorOp) { return Ratio{numerator.floorDiv(denominator)}; })
      .Case([&](math::CeilOp) { return Ratio{numerator.ceilDiv(denominator)}; })
      .Case([&](arith::FPToSIOp) {
        return Ratio{truncate(numerator, denominator)};
      })
      .Default(std::nullopt);
}

static Number interpretScalar(Operation *op, ArrayRef<Number> x) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return ofAttribute(constant.getValue());
  if (isa<arith::SelectOp, nn::GuardOp>(op)) {
    if (!x[0] || !x[0]->numerator.isFixed())
      return std::nullopt;
    if (x[0]->numerator != 0)
      return x[1];
    return isa<nn::GuardOp>(op) ? std::nullopt : x[2];
  }
  if (x.size() > 2 || !llvm::all_of(x, std::mem_fn(&Number::has_value)))
    return std::nullopt;
  Number result = x.size() == 1 ? interpretUnary(op, *x[0])
                                : interpretBinary(op, *x[0], *x[1]);
  // An integer that would wrap is left to run time.
  auto type = dyn_cast<IntegerType>(op->getResult(0).getType());
  if (result && type && type.getWidth() > 1 &&
      !(llvm::isIntN(type.getWidth(), result->numerator.min()) &&
        llvm::isIntN(type.getWidth(), result->numerator.max())))
    return std::nullopt;
  return result;
}

namespace {

/// The elements of an op's operands.
struct Operands {
  /// Sizes of 1 broadcast.
  const Number &get(size_t operand, ArrayRef<int64_t> at) const {
    int64_t offset = 0;
    for (auto [index, size] : llvm::zip(at, getShape(op->getOperand(operand))))
      offset = (offset * size) + (size == 1 ? 0 : index);
    return lists[operand][offset];
  }

  Number interpret(nn::MapOp map, const Shape &at) const;
  Number interpret(nn::ReduceOp reduce, const Shape &at) const;
  Number interpret(nn::TransposeOp transpose, const Shape &at) const {
    return get(0, applyPermutation(
                      at, invertPermutationVector(transpose.getPermutation())));
  }
  Number interpret(nn::SliceOp slice, Shape at) const {
    for (auto [index, start, step] :
         llvm::zip(at, slice.getStarts(), slice.getSteps()))
      index = start + (index * step);
    return get(0, at);
  }
  Number interpret(nn::ConcatOp concat, Shape at) const {
    size_t part = 0;
    int64_t &index = at[concat.getAxis()];
    while (index >= getShape(op->getOperand(part))[concat.getAxis()])
      index -= getShape(op->getOperand(part++))[concat.getAxis()];
    return get(part, at);
  }
  Number interpret(nn::GatherOp gather, Shape at) const {
    const Number &index = get(1, at);
    const int64_t length = getShape(gather.getInput())[gather.getAxis()];
    if (!index || !index->numerator.isFixed() ||
        index->numerator.max() >= length || index->numerator.max() < -length)
      return std::nullopt;
    at[gather.getAxis()] = llvm::mod(index->numerator.max(), length);
    return get(0, at);
  }

  Operation *op;
  SmallVector<Numbers> lists = {};
};

} // namespace

Number Operands::interpret(nn::MapOp map, const Shape &at) const {
  DenseMap<Value, Number> known;
  for (BlockArgument argument : map.getBody()->getArguments())
    known[argument] = get(argument.getArgNumber(), at);
  auto lookup = [&](Value scalar) { return known.lookup(scalar); };
  for (Operation &scalar : map.getBody()->without_terminator()) {
    const Number result = interpretScalar(
        &scalar, llvm::map_to_vector(scalar.getOperands(), lookup));
    known[scalar.getResult(0)] = result;
  }
  return lookup(map.getBody()->getTerminator()->getOperand(0));
}

Number Operands::interpret(nn::ReduceOp reduce, const Shape &) const {
  using enum nn::Combiner;
  const nn::Combiner combiner = reduce.getCombiner();
  if (nn::countElements(reduce) != 1 || combiner > Min)
    return std::nullopt;
  std::optional<Extent> total;
  for (const Number &number : lists.front()) {
    if (!number || number->denominator != 1)
      return std::nullopt;
    const Extent &next = number->numerator;
    if (!total)
      total = next;
    else if (combiner == Sum || combiner == Product)
      total = combiner == Sum ? *total + next : *total * next;
    else
      total = combiner == Max ? maximum(*total, next) : minimum(*total, next);
  }
  return total && Ratio{*total}.isSmall() ? Number({*total}) : std::nullopt;
}

/// The count that comes of summing a mask of ones, which a decoder makes.
static Number sumSplat(nn::ReduceOp reduce) {
  Value source = reduce.getInput();
  while (source.getDefiningOp() && nn::isRearrangement(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  const std::optional<nn::ConstantData> data = nn::ConstantData::of(source);
  if (!data || !data->isSplat() || reduce.getCombiner() != nn::Combiner::Sum ||
      !getElementTypeOrSelf(source).isInteger(64) || data->getInteger(0) != 1)
    return std::nullopt;
  Ratio count{1};
  for (int64_t axis : reduce.getAxes())
    count.numerator = count.numerator * nn::getExtents(reduce.getInput())[axis];
  return count;
}

/// Nothing unless `tensor` is made of constants and sizes, which `meetsSizes`
/// tells apart, or unless its other parts `mayBeUnknown`.
static std::optional<Numbers> interpret(Value tensor, int depth,
                                        bool &meetsSizes,
                                        bool mayBeUnknown = false) {
  Operation *op = tensor.getDefiningOp();
  const int64_t count = nn::countElements(tensor);
  if (!op || count > maxListLength || depth > maxChain ||
      !nn::hasFixedShape(tensor))
    return std::nullopt;
  if (auto constant = dyn_cast<nn::ConstantOp>(op)) {
    auto dense = dyn_cast<DenseElementsAttr>(constant.getValue());
    if (!dense)
      return std::nullopt;
    return Numbers(llvm::map_range(dense.getValues<Attribute>(), ofAttribute));
  }
  if (auto sizes = dyn_cast<nn::SizesOp>(op)) {
    meetsSizes = true;
    return Numbers(
        llvm::map_range(sizes.getValues().getExtents(),
                        [](const Extent &size) { return Number({size}); }));
  }
  if (auto reduce = dyn_cast<nn::ReduceOp>(op))
    if (const Number sum = sumSplat(reduce)) {
      meetsSizes = true;
      return Numbers(count, sum);
    }

  Operands operands{op};
  for (Value operand : op->getOperands()) {
    std::optional<Numbers> list =
        interpret(operand, depth + 1, meetsSizes, mayBeUnknown);
    if (!list && mayBeUnknown && nn::hasFixedShape(operand) &&
        nn::countElements(operand) <= maxListLength)
      list.emplace(nn::countElements(operand));
    if (!list)
      return std::nullopt;
    operands.lists.push_back(std::move(*list));
  }
  if (isa<nn::ReshapeOp>(op))
    return operands.lists.front();
  Numbers result;
  for (int64_t offset : llvm::seq(count))
    result.push_back(
        TypeSwitch<Operation *, Number>(op)
            .Case<nn::MapOp, nn::ReduceOp, nn::TransposeOp, nn::SliceOp,
                  nn::ConcatOp, nn::GatherOp>([&](auto typed) {
              return operands.interpret(
                  typed, delinearize(offset, computeStrides(getShape(tensor))));
            })
            .Default(std::nullopt));
  return result;
}

std::optional<Extents> importer::findSizes(Value tensor) {
  bool meetsSizes = false;
  const std::optional<Numbers> numbers = interpret(tensor, 0, meetsSizes);
  if (!numbers || !meetsSizes)
    return std::nullopt;
  Extents sizes;
  for (const Number &number : *numbers) {
    if (!number || number->denominator != 1)
      return std::nullopt;
    sizes.push_back(number->numerator);
  }
  return sizes;
}

SmallVector<std::optional<Extent>> importer::findKnownElements(Value tensor) {
  const int64_t count = nn::countElements(tensor);
  if (!nn::hasFixedShape(tensor) || count > maxListLength)
    return {};
  bool meetsSizes = false;
  return llvm::map_to_vector(
      interpret(tensor, 0, meetsSizes, /*mayBeUnknown=*/true)
          .value_or(Numbers(count)),
      [](const Number &number) {
        return number && number->denominator == 1
                   ? std::optional(number->numerator)
                   : std::nullopt;
      });
}

Value importer::createSizes(ImplicitLocOpBuilder &b, RankedTensorType type,
                            ArrayRef<Extent> values) {
  if (!areFixed(values))
    return nn::SizesOp::create(b, type, b.getAttr<nn::ExtentsAttr>(values));
  SmallVector<Attribute> elements;
  for (const Extent &value : values)
    elements.push_back(b.getIntegerAttr(type.getElementType(), value.max()));
  return nn::createConstant(b, "", DenseElementsAttr::get(type, elements));
}

Value importer::foldSizes(Operation *op) {
  bool meetsSizes = false;
  const std::optional<Numbers> numbers =
      isa<nn::SizesOp>(op) ? std::nullopt
                           : interpret(op->getResult(0), 0, meetsSizes);
  if (!numbers || !meetsSizes ||
      !llvm::all_of(*numbers, std::mem_fn(&Number::has_value)))
    return {};
  ImplicitLocOpBuilder b(op->getLoc(), op);
  RankedTensorType type = nn::getTensorType(op->getResult(0));
  Extents whole;
  SmallVector<Attribute> reals;
  for (const Number &number : *numbers) {
    whole.push_back(number->numerator);
    if (type.getElementType().isInteger())
      continue;
    if (!number->numerator.isFixed() || !number->isSmall())
      return {};
    reals.push_back(b.getFloatAttr(
        type.getElementType(), static_cast<double>(number->numerator.max()) /
                                   static_cast<double>(number->denominator)));
  }
  return reals.empty()
             ? createSizes(b, type, whole)
             : nn::createConstant(b, "", DenseElementsAttr::get(type, reals));
}

//===- Logarithm.cpp - Logarithms of values that would underflow ----------===//
//
// Exporters spell log-softmax, log-sigmoid and a mixture's likelihood as a Log
// after the value itself. A kernel's exponential is 0 from -87 down, and a
// posit holds far less, so the Log moves up to the exponentials and cancels.
//
//===----------------------------------------------------------------------===//

#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Origin.h"
#include "importer/Ops/Formulas.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

namespace {

/// What is known of a tensor's elements. Each implies the one before.
enum class Form : uint8_t { Unknown, NotNegative, Exponential };

} // namespace

/// How many ops a logarithm may move through.
static constexpr int maxSteps = 8;

template <typename ScalarOp>
static bool isMapOf(Operation *op) {
  auto map = dyn_cast_if_present<nn::MapOp>(op);
  return map && isa_and_present<ScalarOp>(map.getOnlyScalarOp());
}

static bool isActivation(Operation *op, StringRef name) {
  return isa<nn::MapOp>(op) && nn::Origin::of(op->getLoc()).opType == name;
}

static bool isSum(Operation *op) {
  auto reduce = dyn_cast_if_present<nn::ReduceOp>(op);
  return reduce && reduce.getCombiner() == nn::Combiner::Sum;
}

/// The operands that hold elements, which a gather's indices do not.
static OperandRange getData(Operation *op) {
  return op->getOperands().drop_back(isa<nn::GatherOp>(op) ? 1 : 0);
}

static Form classify(Value tensor, int steps) {
  Operation *op = tensor.getDefiningOp();
  if (!op || steps == 0 || !nn::getTensorType(tensor).getElementType().isF32())
    return Form::Unknown;
  if (std::optional<nn::ConstantData> data = nn::ConstantData::of(tensor))
    return llvm::all_of(llvm::seq(data->isSplat() ? 1 : data->size()),
                        [&](int64_t i) { return data->get<float>(i) >= 0; })
               ? Form::NotNegative
               : Form::Unknown;
  if (auto softmax = dyn_cast<nn::SoftmaxOp>(op))
    return softmax.getLog() ? Form::Unknown : Form::Exponential;
  if (isMapOf<math::ExpOp>(op) || isActivation(op, "Sigmoid") ||
      isActivation(op, "Softplus"))
    return Form::Exponential;

  bool isProduct = isMapOf<arith::MulFOp>(op) || isMapOf<arith::DivFOp>(op);
  if ((!isProduct && !isMapOf<arith::AddFOp>(op) && !isSum(op) &&
       !nn::isView(op)) ||
      op->getNumOperands() > 2)
    return Form::Unknown;
  auto forms = llvm::map_to_vector(
      getData(op), [&](Value operand) { return classify(operand, steps - 1); });
  // One factor makes a product small, but a sum needs all its terms.
  Form least = *llvm::min_element(forms);
  return isProduct && least != Form::Unknown ? *llvm::max_element(forms)
                                             : least;
}

/// What is subtracted from exponents. An infinity would give NaN.
static Scalar getShift(Scalar largest) {
  return select(abs(largest) < HUGE_VAL, largest, 0);
}

Tensor importer::logSumExp(TensorBuilder &b, Tensor x, ArrayRef<int64_t> axes) {
  Tensor shift = b.map(b.reduce(x, nn::Combiner::Max, axes),
                       [](Scalars s) { return getShift(s[0]); });
  Tensor terms = b.map({x, shift}, [](Scalars s) { return exp(s[0] - s[1]); });
  return b.add(b.map(b.reduce(terms, nn::Combiner::Sum, axes),
                     [](Scalars s) { return log(s[0]); }),
               shift);
}

static Scalar logAddExp(Scalar x, Scalar y) {
  Scalar shift = getShift(maximum(x, y));
  return log(exp(x - shift) + exp(y - shift)) + shift;
}

/// Below this, softplus is exp to a float's precision.
static Scalar logSoftplus(Scalar x) {
  return select(x < -17, x, log(softplus(x)));
}

/// The axis, if `total` sums `terms` along just one.
static std::optional<int64_t> findSummedAxis(Value total, Value terms) {
  auto sum = total.getDefiningOp<nn::ReduceOp>();
  if (!isSum(sum) || sum.getInput() != terms || sum.getAxes().size() != 1)
    return std::nullopt;
  return sum.getAxes().front();
}

/// A term of a sum is stored, and a mask in it would set its scale. So it is
/// kept from falling much further than any float.
static Tensor logSoftmax(TensorBuilder &b, Tensor x, int64_t axis,
                         bool isTerm) {
  constexpr double depth = 128;
  if (isTerm)
    x = b.map({x, b.reduce(x, nn::Combiner::Max, axis)},
              [](Scalars s) { return maximum(s[0], s[1] - depth); });
  return b.softmax(x, axis, /*isLog=*/true);
}

static Tensor moveLogarithm(TensorBuilder &b, Tensor x, int steps,
                            bool isTerm) {
  if (classify(x.value, steps) != Form::Exponential)
    return b.map(x, [](Scalars s) { return log(s[0]); });
  Operation *op = x.value.getDefiningOp();
  Tensor input{op->getOperand(0), x.type};
  if (auto softmax = dyn_cast<nn::SoftmaxOp>(op))
    return logSoftmax(b, input, static_cast<int64_t>(softmax.getAxis()),
                      isTerm);
  if (isMapOf<math::ExpOp>(op))
    return input;
  if (isActivation(op, "Sigmoid"))
    return b.map(input, [](Scalars s) { return -softplus(-s[0]); });
  if (isActivation(op, "Softplus"))
    return b.map(input, [](Scalars s) { return logSoftplus(s[0]); });

  isTerm |= isSum(op) || isMapOf<arith::AddFOp>(op);
  auto logOf = [&](Value operand) {
    return moveLogarithm(b, {operand, x.type}, steps - 1, isTerm);
  };
  if (nn::isView(op)) {
    IRMapping logs;
    for (Value operand : getData(op))
      logs.map(operand, logOf(operand).value);
    Operation *view = b.clone(*op, logs);
    view->setLoc(b.getLoc());
    return {view->getResult(0), x.type};
  }
  Tensor first = logOf(input.value);
  if (isSum(op))
    return logSumExp(b, first, cast<nn::ReduceOp>(op).getAxes());
  if (isMapOf<arith::DivFOp>(op))
    if (auto axis = findSummedAxis(op->getOperand(1), input.value))
      return logSoftmax(b, first, *axis, isTerm);
  return b.map({first, logOf(op->getOperand(1))}, [&](Scalars s) {
    if (isMapOf<arith::AddFOp>(op))
      return logAddExp(s[0], s[1]);
    return isMapOf<arith::MulFOp>(op) ? s[0] + s[1] : s[0] - s[1];
  });
}

/// Whether this is the sum within a softmax that is spelled out. Its largest
/// term is 1, and fusion makes one op of the whole.
static bool isShiftedSum(Value tensor) {
  auto sum = tensor.getDefiningOp<nn::ReduceOp>();
  Operation *terms = isSum(sum) ? sum.getInput().getDefiningOp() : nullptr;
  if (!isMapOf<math::ExpOp>(terms))
    return false;
  Operation *shifted = terms->getOperand(0).getDefiningOp();
  if (!isMapOf<arith::SubFOp>(shifted))
    return false;
  auto largest = shifted->getOperand(1).getDefiningOp<nn::ReduceOp>();
  return largest && largest.getCombiner() == nn::Combiner::Max &&
         largest.getInput() == shifted->getOperand(0) &&
         largest.getAxes() == sum.getAxes();
}

Tensor importer::takeLogarithm(TensorBuilder &b, Tensor x) {
  return moveLogarithm(b, x, isShiftedSum(x.value) ? 0 : maxSteps,
                       /*isTerm=*/false);
}

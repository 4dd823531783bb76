//===- LinearForm.cpp - Finds scales and biases that can be folded --------===//

#include "codegen/Elements/LinearForm.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Form = std::optional<LinearForm>;

bool codegen::isViewOfPosits(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (isStaticView(op))
    return llvm::all_of(op->getOperands(), isViewOfPosits);
  return isZeros(tensor) || isa_and_present<posit::DequantizeOp>(op);
}

bool codegen::isViewOfFloats(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (isStaticView(op))
    return llvm::all_of(op->getOperands(), isViewOfFloats);
  return (!op || isa<nn::ConstantOp>(op)) && getStorageType(tensor).isF32();
}

Lanes codegen::evaluateCodes(Evaluator &evaluator, Value tensor, At at) {
  return evaluator.evaluateViews(tensor, at, [&](Value leaf, At inLeaf) {
    return evaluator.evaluate(
        leaf.getDefiningOp<posit::DequantizeOp>().getInput(), inLeaf);
  });
}

static int64_t countChannels(Value tensor) {
  ArrayRef<int64_t> shape = nn::getShape(tensor);
  return shape.empty() ? 1 : shape.back();
}

std::optional<PerChannel> codegen::readPerChannel(Value tensor,
                                                  int64_t channels) {
  std::optional<nn::ConstantData> data = nn::ConstantData::of(tensor);
  if (!data || !getStorageType(tensor).isF32() ||
      (!data->isSplat() &&
       (data->size() != channels || countChannels(tensor) != channels)))
    return std::nullopt;
  PerChannel values;
  for (int64_t channel : llvm::seq(channels))
    values.push_back(data->get<float>(channel));
  return values;
}

static bool isFinite(double value) { return std::isfinite(value); }

bool LinearForm::isClamped() const {
  return llvm::any_of(low, [](double bound) { return bound != -HUGE_VAL; }) ||
         llvm::any_of(high, [](double bound) { return bound != HUGE_VAL; });
}

static LinearForm makeConstant(const PerChannel &values) {
  return {{},
          values,
          PerChannel(values.size(), -HUGE_VAL),
          PerChannel(values.size(), HUGE_VAL)};
}

static bool isConstant(const LinearForm &form) {
  return form.terms.empty() && !form.isClamped();
}

template <typename Combine>
static void update(PerChannel &values, const PerChannel &others,
                   Combine combine) {
  llvm::transform(llvm::zip(values, others), values.begin(),
                  [&](auto pair) { return std::apply(combine, pair); });
}

static Form add(LinearForm form, const LinearForm &other) {
  if (other.isClamped() || (form.isClamped() && !isConstant(other)) ||
      !llvm::all_of(other.constant, isFinite))
    return std::nullopt;
  llvm::append_range(form.terms, other.terms);
  for (PerChannel *values : {&form.constant, &form.low, &form.high})
    update(*values, other.constant, std::plus());
  return form;
}

static Form multiply(LinearForm form, const PerChannel &factors) {
  if (form.isClamped()) {
    if (!llvm::all_of(factors, [](double factor) { return factor > 0; }))
      return std::nullopt;
    update(form.low, factors, std::multiplies());
    update(form.high, factors, std::multiplies());
  }
  update(form.constant, factors, std::multiplies());
  for (LinearForm::Term &term : form.terms)
    update(term.factors, factors, std::multiplies());
  return form;
}

static Form combineForms(Operation &op, LinearForm left, LinearForm right) {
  if (op.hasTrait<OpTrait::IsCommutative>() && isConstant(left))
    std::swap(left, right);
  if (isa<arith::AddFOp>(op))
    return add(left, right);
  if (isa<arith::SubFOp>(op)) {
    Form negated = multiply(right, PerChannel(right.constant.size(), -1));
    return negated ? add(left, *negated) : std::nullopt;
  }
  PerChannel &numbers = right.constant;
  if (!isConstant(right) ||
      llvm::any_of(numbers, [](double number) { return std::isnan(number); }))
    return std::nullopt;
  if (isa<arith::DivFOp>(op))
    for (double &number : numbers)
      number = 1 / number;
  if (isa<arith::MulFOp, arith::DivFOp>(op))
    return llvm::all_of(numbers, isFinite) ? multiply(left, numbers)
                                           : std::nullopt;
  if (!isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    return std::nullopt;
  for (PerChannel *bounds : {&left.low, &left.high})
    update(*bounds, numbers, [&](double bound, double number) {
      return isa<arith::MaximumFOp>(op) ? std::max(bound, number)
                                        : std::min(bound, number);
    });
  return left;
}

namespace {
struct FormFinder {
  Form find(Value tensor);
  Form findInMap(nn::MapOp map);

  Value sum;
  int64_t elements;
  int64_t channels;
  /// Shared operands could make the search, and the form, exponential.
  int stepsLeft = 64;
};
} // namespace

Form FormFinder::findInMap(nn::MapOp map) {
  DenseMap<Value, LinearForm> forms;
  Block *body = map.getBody();
  for (auto [argument, input] :
       llvm::zip(body->getArguments(), map.getInputs())) {
    Form form = find(input);
    if (!form)
      return std::nullopt;
    forms[argument] = *form;
  }
  for (Operation &op : body->without_terminator()) {
    Form form;
    auto constant = dyn_cast<arith::ConstantOp>(op);
    if (constant && constant.getType().isF32())
      form = makeConstant(PerChannel(
          channels, cast<FloatAttr>(constant.getValue()).getValueAsDouble()));
    else if (op.getNumOperands() == 2 && --stepsLeft > 0)
      form = combineForms(op, forms.at(op.getOperand(0)),
                          forms.at(op.getOperand(1)));
    if (!form || form->terms.size() > 3)
      return std::nullopt;
    forms[op.getResult(0)] = *form;
  }
  return forms.at(body->getTerminator()->getOperand(0));
}

Form FormFinder::find(Value tensor) {
  if (--stepsLeft < 0)
    return std::nullopt;
  if (std::optional<PerChannel> values = readPerChannel(tensor, channels))
    return makeConstant(*values);
  if (nn::getTensorType(tensor).getNumElements() != elements ||
      countChannels(tensor) != channels)
    return std::nullopt;

  std::optional<StoredPosits> posits = StoredPosits::of(tensor);
  if (posits || tensor == sum) {
    double unit = posits ? posits->getUnit() : 1;
    LinearForm form = makeConstant(PerChannel(channels, 0));
    form.terms.push_back({tensor, PerChannel(channels, unit)});
    return form;
  }
  if (auto reshape = tensor.getDefiningOp<nn::ReshapeOp>())
    return find(reshape.getInput());
  auto map = tensor.getDefiningOp<nn::MapOp>();
  // In fixed point, the epilogue reports the fault.
  if (program::isLayerGuard(map))
    return find(map.getInputs().front());
  return map ? findInMap(map) : std::nullopt;
}

Form LinearForm::of(Value tensor, Value sum) {
  // A form takes memory for each channel, however plain it is.
  constexpr int64_t maxChannels = 1 << 20;
  int64_t channels = countChannels(sum ? sum : tensor);
  if (channels > maxChannels)
    return std::nullopt;
  return FormFinder{sum, nn::getTensorType(tensor).getNumElements(), channels}
      .find(tensor);
}

posit::QuantizeOp codegen::findRounding(Value stored) {
  while (auto reshape = stored.getDefiningOp<nn::ReshapeOp>())
    stored = reshape.getInput();
  return stored.getDefiningOp<posit::QuantizeOp>();
}

Form LinearForm::ofRounded(posit::QuantizeOp op, Value source) {
  Form form = of(op.getInput(), source);
  if (!form || form->terms.empty())
    return std::nullopt;
  for (Term &term : llvm::drop_begin(form->terms))
    if (term.source == source)
      std::swap(term, form->terms.front());
  std::optional<PerChannel> scales =
      readPerChannel(op.getScale(), std::ssize(form->constant));
  if (!scales || !llvm::all_of(*scales, [](double each) { return each > 0; }))
    return std::nullopt;
  for (auto [channel, scale] : llvm::enumerate(*scales)) {
    for (PerChannel *values : {&form->constant, &form->low, &form->high})
      (*values)[channel] = unscale(op, (*values)[channel], scale);
    for (Term &term : form->terms)
      term.factors[channel] /= scale;
  }
  return form;
}

LinearForm LinearForm::substitute(const ScaledSum &sum) const {
  LinearForm form = *this;
  for (auto [channel, factor] : llvm::enumerate(form.terms.front().factors)) {
    form.constant[channel] += factor * sum.biases[channel];
    factor *= sum.units[channel];
  }
  return form;
}

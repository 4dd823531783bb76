//===- Filter.cpp - A contraction with constant weights, by rows ----------===//

#include "dialect/NN/Transforms/Filter.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::nn;

/// A term is negligible if even its high estimate is this small beside the low
/// estimate of another term of its sum. That is 1/64 of an f32's rounding.
static constexpr double negligible = 0x1p-30;
static constexpr double faint = 0x1p-20;

Filter::Filter(Operation *op)
    : op(op),
      weights(op->getOperand(1).getDefiningOp<ConstantOp>().getValue()) {
  ArrayRef<int64_t> shape = getShape(op->getOperand(1));
  Shape strides = computeStrides(shape);
  rows = shape[getOutputChannelAxis(op)];
  rowStride = strides[getOutputChannelAxis(op)];
  columns = shape[getInputChannelAxis(op)];
  columnStride = strides[getInputChannelAxis(op)];
  if (auto conv = dyn_cast<ConvOp>(op)) {
    groups = static_cast<int64_t>(conv.getGroups());
    taps = columnStride;
  }
  if (op->getNumOperands() > 2)
    bias = ConstantData::of(op->getOperand(2));
}

std::optional<Filter> Filter::of(Operation *op) {
  auto isConstant = [](Value tensor) {
    return tensor.getDefiningOp<ConstantOp>() && countElements(tensor) > 0;
  };
  if (!isContraction(op) ||
      !llvm::all_of(op->getOperands().drop_front(), isConstant) ||
      (isa<MatMulOp>(op) &&
       llvm::product_of(getShape(op->getOperand(1)).drop_back(2)) != 1))
    return std::nullopt;
  return Filter(op);
}

Filter::Taps Filter::getTaps(int64_t row, int64_t column) const {
  int64_t first = (row * rowStride) + (column * columnStride);
  Taps result;
  for (int64_t tap = 0; tap < taps; ++tap) {
    double weight = weights.get<float>(first + tap);
    result.sum += weight;
    result.norm += weight * weight;
  }
  result.norm = std::sqrt(result.norm);
  return result;
}

bool Filter::hasFaintLine() const {
  auto isFaint = [&](int64_t row, int64_t column) {
    return getTaps(row, column).norm < faint;
  };
  auto isFaintRow = [&](int64_t row) {
    return llvm::all_of(llvm::seq(columns),
                        [&](int64_t column) { return isFaint(row, column); });
  };
  auto isFaintColumn = [&](int64_t column) {
    return llvm::all_of(llvm::seq(rows),
                        [&](int64_t row) { return isFaint(row, column); });
  };
  return llvm::any_of(llvm::seq(rows), isFaintRow) ||
         llvm::any_of(llvm::seq(columns), isFaintColumn);
}

const Level &Filter::getInput(int64_t row, int64_t column) const {
  return inputs[groups == 1 ? column
                            : (row / (rows / groups) * columns) + column];
}

Level Filter::applyRow(int64_t row) {
  double fixed = getBias(row);
  double moving = 0;
  double least = 0;
  double variance = 0;
  for (int64_t column = 0; column < columns; ++column) {
    auto [sum, norm] = getTaps(row, column);
    if (norm == 0)
      continue;
    const Level &input = getInput(row, column);
    (input.isConstant() ? fixed : moving) += sum * input.centre;
    variance += (norm * input.most) * (norm * input.most);
    // Estimates drift upward with depth, which only the high one may do.
    least = std::max(least, norm * std::min(input.least, 1.0));
  }
  double most = std::sqrt(variance);
  double limit = negligible * std::max(std::abs(fixed), least);
  limits.push_back(std::isfinite(limit) ? limit : 0);
  if (most <= negligible * std::abs(fixed))
    return Level::ofConstant(fixed + moving);
  return Level::of(fixed + moving, least, most);
}

Levels Filter::apply(Levels channels) {
  inputs = std::move(channels);
  if (auto conv = dyn_cast<ConvOp>(op);
      conv && readsPadding(conv, getShape(conv.getFilter()).drop_front(2)))
    for (Level &input : inputs)
      input = input.pad();
  Levels outputs;
  for (int64_t row = 0; row < rows; ++row)
    outputs.push_back(applyRow(row));
  return outputs;
}

bool Filter::matters(int64_t row, int64_t column) const {
  double norm = getTaps(row, column).norm;
  if (norm == 0)
    return false;
  double most = norm * getInput(row, column).most;
  return std::isnan(most) || most > limits[row];
}

float Filter::getBias(int64_t row, ArrayRef<int64_t> absorbed) const {
  double sum = bias ? bias->get<float>(row) : 0;
  for (int64_t column : absorbed)
    sum += getTaps(row, column).sum * getInput(row, column).centre;
  return static_cast<float>(sum);
}

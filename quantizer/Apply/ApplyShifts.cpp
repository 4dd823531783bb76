//===- ApplyShifts.cpp - Takes a plan's shifts out of its conversions -----===//
//
// A map can multiply any tensor by its powers of two. The rest of this file
// avoids such maps, which cost time, and which on a contraction's input rule
// out exact integer sums.
//
//===----------------------------------------------------------------------===//

#include "quantizer/Apply/ApplyShifts.h"

#include "dialect/NN/IR/Builders.h"
#include "quantizer/Analysis/ChannelSources.h"
#include "quantizer/Analysis/Homogeneity.h"
#include "quantizer/Analysis/StoredTensors.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

using Exponents = std::vector<int>;

static bool areZero(ArrayRef<int> exponents) {
  return llvm::all_of(exponents, [](int exponent) { return exponent == 0; });
}

static bool isDepthwise(Operation *contraction) {
  auto conv = dyn_cast<nn::ConvOp>(contraction);
  return conv && nn::getShape(conv.getFilter())[1] == 1;
}

namespace {

class ShiftRewriter {
public:
  ShiftRewriter(nn::KernelOp kernel, Assignments &assignments,
                KernelEditor &editor)
      : kernel(kernel), assignments(assignments), editor(editor) {}

  void run();

private:
  ArrayRef<int> getShifts(Value tensor) const;
  Value getOwnWeight(Operation *contraction);
  bool foldIntoWeight(Operation *contraction, ArrayRef<int> exponents);
  Value copyViews(Value tensor, IRMapping &copies);
  void shiftInput(Operation *contraction);
  void shiftLoads();
  bool foldStore(Operation *contraction, ArrayRef<int> exponents);
  void shiftStore();

  nn::KernelOp kernel;
  Assignments &assignments;
  KernelEditor &editor;
  SmallVector<Operation *> contractions;
  /// The uses that take an argument as it is loaded, with no shift.
  DenseSet<std::pair<Operation *, unsigned>> plainUses;
};

} // namespace

/// Empty if the tensor, which lies outside the kernel, has none.
ArrayRef<int> ShiftRewriter::getShifts(Value tensor) const {
  auto found = assignments.find(tensor);
  if (found == assignments.end())
    return {};
  return found->second.shifts;
}

/// The posit weight that only `contraction` reads, or null.
Value ShiftRewriter::getOwnWeight(Operation *contraction) {
  Value argument = contraction->getOperand(1);
  Value weight = getOuterValue(argument);
  bool isOwn = weight && argument.hasOneUse() &&
               weight.getDefiningOp<nn::ConstantOp>() && weight.hasOneUse() &&
               assignments.contains(weight);
  return isOwn ? weight : Value();
}

/// Multiplies the weights of each output channel by 2 to its exponent, if their
/// scales can take that.
bool ShiftRewriter::foldIntoWeight(Operation *contraction,
                                   ArrayRef<int> exponents) {
  Value weight = getOwnWeight(contraction);
  if (!weight)
    return false;
  Assignment &assignment = assignments[weight];
  int64_t axis = nn::getOutputChannelAxis(contraction);
  std::vector<int64_t> counts = assignment.scaleShape;
  std::vector<float> scales = assignment.scales;
  if (scales.size() == 1) {
    counts.assign(nn::getShape(weight).size(), 1);
    counts[axis] = std::ssize(exponents);
    scales.assign(exponents.size(), assignment.scales.front());
  }
  int64_t stride = computeStrides(counts)[axis];
  for (auto [index, scale] : llvm::enumerate(scales)) {
    scale = std::ldexp(scale, exponents[index / stride % exponents.size()]);
    if (!std::isnormal(scale))
      return false;
  }
  assignment.scaleShape = std::move(counts);
  assignment.scales = std::move(scales);
  return true;
}

/// Gives a contraction views of its own, since a residual may share them.
Value ShiftRewriter::copyViews(Value tensor, IRMapping &copies) {
  Operation *view = tensor.getDefiningOp();
  if (!view || !nn::isView(view) || copies.contains(tensor))
    return copies.lookupOrDefault(tensor);
  for (Value input : view->getOperands())
    copyViews(input, copies);
  Operation *copy = OpBuilder(view).clone(*view, copies);
  for (unsigned index = 0; index < copy->getNumOperands(); ++index)
    plainUses.insert({copy, index});
  return copy->getResult(0);
}

void ShiftRewriter::shiftInput(Operation *contraction) {
  Value input = contraction->getOperand(0);
  Exponents exponents(nn::getShape(input).back());
  if (Value weight = getOwnWeight(contraction))
    llvm::copy(getShifts(weight), exponents.begin());

  std::vector<ChannelSource> sources = findChannelSources(input);
  for (auto [exponent, source] : llvm::zip(exponents, sources)) {
    if (!source.tensor)
      exponent = 0;
    else if (ArrayRef<int> shifts = getShifts(source.tensor); !shifts.empty())
      exponent += shifts[source.channel];
  }
  if (!sources.empty()) {
    IRMapping copies;
    input = copyViews(input, copies);
    contraction->setOperand(0, input);
    plainUses.insert({contraction, 0});
  }
  if (areZero(exponents))
    return;

  if (isDepthwise(contraction)) {
    size_t outputs = nn::getShape(contraction->getResult(0)).back();
    Exponents byOutput;
    for (int exponent : exponents)
      byOutput.insert(byOutput.end(), outputs / exponents.size(), exponent);
    if (foldIntoWeight(contraction, byOutput))
      return;
  }
  nn::MapOp map = editor.createShift(input, exponents);
  contraction->setOperand(0, map);
  if (!sources.empty())
    plainUses.insert({map, 0});
}

void ShiftRewriter::shiftLoads() {
  for (Operation *contraction : contractions)
    shiftInput(contraction);
  // Views that only a contraction read must not ask for a map.
  kernel.walk([](Block *block) { nn::eraseDeadOps(*block); });

  for (auto [index, input] :
       llvm::enumerate(llvm::to_vector(kernel.getInputs()))) {
    if (input.getDefiningOp<nn::ConstantOp>() || getShifts(input).empty())
      continue;
    Value argument = kernel.getBody()->getArgument(index);
    SmallVector<OpOperand *> uses;
    for (OpOperand &use : argument.getUses())
      if (!plainUses.contains({use.getOwner(), use.getOperandNumber()}))
        uses.push_back(&use);
    if (uses.empty())
      continue;
    Value shifted = editor.createShift(argument, getShifts(input));
    for (OpOperand *use : uses)
      use->set(shifted);
  }
}

bool ShiftRewriter::foldStore(Operation *contraction, ArrayRef<int> exponents) {
  std::optional<std::vector<float>> bias = KernelEditor::readBias(contraction);
  if (!bias || !scalesStoredChannels(contraction) ||
      !foldIntoWeight(contraction, exponents))
    return false;
  if (llvm::any_of(*bias, [](float value) { return value != 0; })) {
    for (auto [value, exponent] : llvm::zip_equal(*bias, exponents))
      value = std::ldexp(value, exponent);
    editor.setBias(contraction, *bias);
  }
  return true;
}

void ShiftRewriter::shiftStore() {
  Exponents exponents;
  for (int shift : getShifts(kernel))
    exponents.push_back(-shift);
  if (exponents.empty() ||
      (!contractions.empty() && foldStore(contractions.back(), exponents)))
    return;
  kernel.getBody()->getTerminator()->setOperand(
      0, editor.createShift(kernel.getStoredValue(), exponents));
}

void ShiftRewriter::run() {
  kernel.walk([&](Operation *op) {
    if (nn::isContraction(op))
      contractions.push_back(op);
  });
  shiftStore();
  if (llvm::any_of(kernel.getInputs(),
                   [&](Value input) { return !getShifts(input).empty(); }))
    shiftLoads();
}

void quantizer::applyShifts(nn::KernelOp kernel, Assignments &assignments,
                            KernelEditor &editor) {
  ShiftRewriter(kernel, assignments, editor).run();
}

static bool keepsLastAxis(Operation *op) {
  ArrayRef<Extent> shape = nn::getExtents(op->getResult(0));
  if (shape.empty() ||
      shape.take_back() != nn::getExtents(op->getOperand(0)).take_back())
    return false;
  size_t last = shape.size() - 1;
  if (auto transpose = dyn_cast<nn::TransposeOp>(op))
    return std::cmp_equal(transpose.getPermutation().back(), last);
  if (auto slice = dyn_cast<nn::SliceOp>(op))
    return slice.getSteps().back() == 1;
  if (auto gather = dyn_cast<nn::GatherOp>(op))
    return gather.getAxis() != last;
  return true;
}

bool quantizer::keepsChannelsInPlace(nn::KernelOp kernel) {
  return llvm::all_of(
      kernel.getBody()->without_terminator(), [](Operation &op) {
        return !isFloatTensor(op.getResult(0)) || keepsLastAxis(&op);
      });
}

//===- Folder.cpp - Replaces ops of constants with constants --------------===//

#include "importer/Fold/Folder.h"
#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Origin.h"
#include "importer/Fold/FoldSizes.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using llvm::Error;
using nn::ConstantData;
using nn::getShape;

template <typename Op>
static llvm::Error checkIndicesOf(Op op) {
  int64_t length = getShape(op.getInput())[op.getAxis()];
  if (llvm::is_contained(getShape(op.getIndices()), 0))
    return llvm::Error::success();
  if (length == 0)
    return makeError("it has indices into an empty axis");
  if (std::optional<ConstantData> known = ConstantData::of(op.getIndices()))
    for (int64_t i : llvm::seq(known->isSplat() ? 1 : known->size()))
      if (int64_t index = known->getInteger(i);
          index < -length || index >= length)
        return makeError("index {0} is outside an axis of size {1}", index,
                         length);
  return llvm::Error::success();
}

/// Refuses a gather or a scatter with an index that is known to be out of
/// range. Other ops pass.
static llvm::Error checkIndices(Operation *op) {
  if (auto gather = dyn_cast<nn::GatherOp>(op))
    return checkIndicesOf(gather);
  if (auto scatter = dyn_cast<nn::ScatterOp>(op))
    return checkIndicesOf(scatter);
  return llvm::Error::success();
}

/// A slice that reads what `gather` does, if its indices are constant and
/// evenly spaced. Otherwise null.
static Value createEqualSlice(nn::GatherOp gather, SizeRules &rules) {
  std::optional<ConstantData> known = ConstantData::of(gather.getIndices());
  if (!known)
    return {};
  size_t axis = gather.getAxis();
  ArrayRef<Extent> input = nn::getExtents(gather.getInput());
  ArrayRef<int64_t> indices = getShape(gather.getIndices());
  auto read = [&](int64_t i) {
    const int64_t index = known->getInteger(i);
    return index < 0 ? input[axis] + index : Extent(index);
  };
  int64_t stride = ShapedType::getNumElements(indices.drop_front(axis + 1));
  const Extent start = read(0);
  const int64_t step = indices[axis] > 1 ? (read(stride) - start).max() : 0;
  for (int64_t i : llvm::seq(known->isSplat() ? 1 : known->size()))
    if (read(i) != start + (i / stride % indices[axis] * step))
      return {};

  for (const Extent &end : {start, start + ((indices[axis] - 1) * step)}) {
    rules.requireAtLeast(gather.getLoc(), end, 0);
    rules.requireAtLeast(gather.getLoc(), input[axis], end + 1);
  }
  Extents starts(input.size());
  Shape steps;
  for (auto [from, to] : llvm::zip(input, nn::getExtents(gather)))
    steps.push_back(from == to ? 1 : 0);
  starts[axis] = start;
  steps[axis] = getShape(gather)[axis] > 1 ? step : 1;
  ImplicitLocOpBuilder b(gather.getLoc(), gather);
  return nn::createSlice(b, gather.getInput(), starts, steps,
                         nn::getExtents(gather));
}

static DenseResourceElementsAttr getBlob(Operation *op) {
  auto constant = dyn_cast<nn::ConstantOp>(op);
  return constant ? dyn_cast<DenseResourceElementsAttr>(constant.getValue())
                  : nullptr;
}

static bool isResult(Operation *op, ArrayRef<Tensor> results) {
  return llvm::any_of(results, [&](const Tensor &result) {
    return result.value == op->getResult(0);
  });
}

static void replace(Operation *op, Value value,
                    MutableArrayRef<Tensor> results) {
  for (Tensor &result : results)
    if (result.value == op->getResult(0))
      result.value = value;
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

llvm::iterator_range<Block::iterator> Folder::getNewOps() {
  return {lastFolded ? std::next(lastFolded->getIterator()) : block.begin(),
          block.end()};
}

Error Folder::foldNewOps(MutableArrayRef<Tensor> results) {
  for (Operation &op : llvm::make_early_inc_range(getNewOps())) {
    if (Error error = fold(&op, results)) {
      llvm::fill(results, Tensor());
      discardNewOps();
      return error;
    }
  }
  keepOnly(results);
  return Error::success();
}

void Folder::keepOnly(ArrayRef<Tensor> results) {
  SmallVector<Operation *> ops(llvm::make_pointer_range(getNewOps()));
  for (Operation *op : ops)
    if (DenseResourceElementsAttr blob = getBlob(op))
      ++blobUsers[blob.getRawHandle()];
  for (Operation *op : llvm::reverse(ops))
    if (isOpTriviallyDead(op) && !isResult(op, results))
      erase(op);
  nameNewConstants(results);
  lastFolded = block.empty() ? nullptr : &block.back();
}

void Folder::addRules(Operation *op) {
  Value result = op->getResult(0);
  if (isa<nn::RegroupOp>(op))
    rules.requireEqual(op->getLoc(),
                       multiplyAll(nn::getExtents(op->getOperand(0))),
                       multiplyAll(nn::getExtents(result)));
  if (!nn::hasFixedShape(result))
    for (const Extent &extent : nn::getExtents(result))
      rules.requireAtLeast(op->getLoc(), extent, 0);
}

/// Null if there is no simpler form.
Value Folder::simplify(Operation *op) {
  if (Value sizes = foldSizes(op))
    return sizes;
  auto gather = dyn_cast<nn::GatherOp>(op);
  return gather ? createEqualSlice(gather, rules) : Value();
}

Error Folder::fold(Operation *op, MutableArrayRef<Tensor> results) {
  if (isa<nn::ConstantOp, UnrealizedConversionCastOp>(op))
    return Error::success();
  if (Error error = checkShape(nn::getShape(op->getResult(0))))
    return error;
  if (Error error = checkIndices(op))
    return error;
  llvm::Expected<ElementsAttr> value = evaluate(op, budget);
  if (!value)
    return value.takeError();
  if (!*value) {
    addRules(op);
    if (Value simpler = simplify(op))
      replace(op, simpler, results);
    return Error::success();
  }

  StringRef name;
  if (auto reshape = dyn_cast<nn::ReshapeOp>(op))
    if (auto source = reshape.getInput().getDefiningOp<nn::ConstantOp>())
      name = source.getName();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  replace(op, nn::createConstant(b, name, *value), results);
  return Error::success();
}

/// A constant with no name takes that of the ONNX tensor which it is, or a
/// numbered one after the tensor which it helps to compute.
void Folder::nameNewConstants(ArrayRef<Tensor> results) {
  int helpers = 0;
  for (Operation &op : getNewOps()) {
    auto constant = dyn_cast<nn::ConstantOp>(op);
    if (!constant || !constant.getName().empty())
      continue;
    std::string name = nn::Origin::of(op.getLoc()).tensor.str();
    if (!isResult(&op, results))
      name += ".const" + std::to_string(helpers++);
    constant.setName(name);
  }
}

void Folder::erase(Operation *op) {
  if (DenseResourceElementsAttr blob = getBlob(op)) {
    DenseResourceElementsHandle handle = blob.getRawHandle();
    if (--blobUsers[handle] == 0)
      handle.getResource()->setBlob(AsmResourceBlob());
  }
  op->erase();
}

void Folder::eraseDeadOps() {
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(block.without_terminator()));
  for (Operation *op : llvm::reverse(ops))
    if (isOpTriviallyDead(op))
      erase(op);
  lastFolded = &block.back();
}

//===- Folder.cpp - Replaces ops of constants with constants --------------===//

#include "importer/Fold/Folder.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Origin.h"
#include "importer/Fold/KnownIndices.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using llvm::Error;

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
    if (op->use_empty() && !isResult(op, results))
      erase(op);
  nameNewConstants(results);
  lastFolded = block.empty() ? nullptr : &block.back();
}

Error Folder::fold(Operation *op, MutableArrayRef<Tensor> results) {
  if (isa<nn::ConstantOp>(op))
    return Error::success();
  if (Error error = checkShape(nn::getShape(op->getResult(0))))
    return error;
  if (Error error = checkIndices(op))
    return error;
  llvm::Expected<ElementsAttr> value = evaluate(op, budget);
  if (!value)
    return value.takeError();
  if (!*value) {
    if (auto gather = dyn_cast<nn::GatherOp>(op))
      if (Value slice = createEqualSlice(gather))
        replace(op, slice, results);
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
    if (op->use_empty())
      erase(op);
  lastFolded = &block.back();
}

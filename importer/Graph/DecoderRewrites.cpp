//===- DecoderRewrites.cpp - From a graph with a past to one with a cache -===//

#include "dialect/NN/IR/Origin.h"
#include "dialect/NN/IR/Signature.h"
#include "importer/Graph/Decoder.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

/// Whether `tensor` only rearranges or casts an argument from `firstPast` on.
static bool isPast(Value tensor, size_t firstPast) {
  if (auto argument = dyn_cast<BlockArgument>(tensor))
    return argument.getArgNumber() >= firstPast;
  Operation *op = tensor.getDefiningOp();
  auto map = dyn_cast<nn::MapOp>(op);
  const bool isCast = map && map->getNumOperands() == 1 &&
                      llvm::all_of(map.getBody()->without_terminator(),
                                   llvm::IsaPred<CastOpInterface>);
  return (isCast || nn::isRearrangement(op)) &&
         isPast(op->getOperand(0), firstPast);
}

void importer::appendToCaches(Block &network, size_t firstPast,
                              const Extent &added, const Extent &total) {
  for (Operation &op : network) {
    Value past;
    Value rows;
    int64_t axis = 0;
    if (auto concat = dyn_cast<nn::ConcatOp>(op);
        concat && op.getNumOperands() == 2)
      std::tie(past, rows, axis) =
          std::tuple(op.getOperand(0), op.getOperand(1), concat.getAxis());
    else if (auto scatter = dyn_cast<nn::ScatterOp>(op);
             scatter && !scatter.getCombiner())
      std::tie(past, rows, axis) = std::tuple(
          scatter.getInput(), scatter.getUpdates(), scatter.getAxis());
    if (!past || !isPast(past, firstPast) ||
        nn::getExtents(rows)[axis] != added ||
        nn::getExtents(op.getResult(0))[axis] != total)
      continue;

    // With the tokens first, the cache grows at its end.
    TensorBuilder b(op.getLoc(), &op);
    Value moved = b.moveAxis({rows}, axis, 0).value;
    Extents shape(nn::getExtents(moved));
    shape.front() = total;
    Value cache = nn::AppendOp::create(b, nn::withExtents(moved, shape), moved);
    op.getResult(0).replaceAllUsesWith(b.moveAxis({cache}, 0, axis).value);
  }
}

/// The one axis of `tensor` that varies, if its length is `rows`.
static std::optional<int64_t> findRowAxis(Value tensor, const Extent &rows) {
  ArrayRef<Extent> shape = nn::getExtents(tensor);
  if (llvm::count_if(shape, std::not_fn(&Extent::isFixed)) != 1 ||
      !llvm::is_contained(shape, rows))
    return std::nullopt;
  return llvm::find(shape, rows) - shape.begin();
}

static bool worksByRows(Operation *op, const Extent &rows) {
  const std::optional<int64_t> axis = findRowAxis(op->getResult(0), rows);
  if (auto slice = dyn_cast<nn::SliceOp>(op);
      slice && axis && slice.getSteps()[*axis] != 1)
    return false;
  if (isa<nn::MatMulOp>(op) && !nn::hasFixedShape(op->getOperand(1)))
    return false;
  return axis &&
         isa<nn::MapOp, nn::MatMulOp, nn::ReduceOp, nn::ReshapeOp,
             nn::TransposeOp, nn::SliceOp, nn::ConcatOp>(op) &&
         llvm::all_of(op->getOperands(), [&](Value input) {
           return nn::hasFixedShape(input) || findRowAxis(input, rows);
         });
}

Value importer::keepLastRows(Value logits, const Extent &added,
                             const Extent &scored) {
  Block &network = *logits.getParentBlock();
  DenseSet<Operation *> needed = {logits.getDefiningOp()};
  llvm::SetVector<Operation *> cut;
  for (Operation &op : llvm::reverse(network)) {
    if (!needed.contains(&op))
      continue;
    for (Value input : op.getOperands())
      needed.insert(input.getDefiningOp());
    if (worksByRows(&op, added) &&
        llvm::all_of(op.getUsers(), [&](Operation *user) {
          return !needed.contains(user) || cut.contains(user);
        }))
      cut.insert(&op);
  }

  IRMapping lastRows;
  auto b = TensorBuilder(logits.getLoc(), &network, network.end());
  auto takeLast = [&](Value tensor) {
    if (!lastRows.contains(tensor) && !nn::hasFixedShape(tensor))
      lastRows.map(tensor, b.slice({tensor}, *findRowAxis(tensor, added),
                                   added - scored, scored)
                               .value);
    return lastRows.lookupOrDefault(tensor);
  };
  for (Operation *op : llvm::reverse(cut)) {
    b.setLoc(op->getLoc());
    llvm::for_each(op->getOperands(), takeLast);
    Value result = b.clone(*op, lastRows)->getResult(0);
    Extents shape(nn::getExtents(result));
    llvm::replace(shape, added, scored);
    result.setType(nn::withExtents(result, shape));
  }
  return takeLast(logits);
}

/// Whether `tensor` holds positions, and so follows from the sizes alone.
static bool followsFromSizes(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  return op && getElementTypeOrSelf(tensor).isInteger() &&
         llvm::all_of(op->getOperands(), followsFromSizes);
}

llvm::Error importer::finishDecoder(func::FuncOp network) {
  const Signature signature = nn::getSignature(network);
  const int64_t context = signature.sizes[nn::TotalTokens].max;
  if (!signature.rules.empty())
    return makeError(
        "node {0} cannot take every number of tokens up to {1}: it "
        "needs {2} >= 0",
        quote(signature.rules.front().node), context,
        signature.rules.front().slack);
  for (auto lookup : network.getOps<nn::GatherOp>())
    if (const int64_t rows = nn::getShape(lookup.getInput())[lookup.getAxis()];
        rows < context && lookup.getInput().getDefiningOp<nn::ConstantOp>() &&
        !nn::hasFixedShape(lookup.getIndices()) &&
        followsFromSizes(lookup.getIndices()))
      return makeError("the model knows only {0} positions, in node {1}", rows,
                       quote(nn::Origin::of(lookup.getLoc()).node));

  Block &body = network.front();
  const unsigned inputs = network.getNumArguments();
  for (BlockArgument past : body.getArguments().drop_front(inputs))
    if (!past.use_empty())
      return makeError("node {0} reads input {1} other than to add new keys or "
                       "values to it; of an encoder and a decoder, give "
                       "Optimum's decoder_model_merged.onnx",
                       quote(nn::Origin::of(past.user_begin()->getLoc()).node),
                       quote(nn::Origin::of(past.getLoc()).tensor));
  body.eraseArguments(inputs, body.getNumArguments() - inputs);
  return llvm::Error::success();
}

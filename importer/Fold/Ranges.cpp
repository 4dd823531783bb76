//===- Ranges.cpp - What a graph shows of an integer ----------------------===//

#include "importer/Fold/Ranges.h"
#include "dialect/NN/IR/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static constexpr int maxDepthOfRange = 12;
/// A larger limit is that of a type, and no length that anyone meant.
static constexpr int64_t maxModestBound = int64_t{1} << 20;

Element importer::findSource(Element element) {
  auto [tensor, offset] = element;
  Operation *op = tensor.getDefiningOp();
  if (!op || !llvm::all_of(op->getOperands(), nn::hasFixedShape))
    return element;
  auto map = dyn_cast<nn::MapOp>(op);
  if (isa<nn::ReshapeOp>(op) ||
      (map && isa_and_present<arith::ExtSIOp>(map.getOnlyScalarOp())))
    return findSource({op->getOperand(0), offset});
  if (nn::getShape(tensor).size() != 1)
    return element;
  if (auto slice = dyn_cast<nn::SliceOp>(op))
    return findSource({slice.getInput(),
                       slice.getStarts()[0] + (offset * slice.getSteps()[0])});
  if (isa<nn::ConcatOp>(op))
    for (Value part : op->getOperands()) {
      if (offset < nn::countElements(part))
        return findSource({part, offset});
      offset -= nn::countElements(part);
    }
  return element;
}

static ConstantIntRanges getWholeRange(Value value) {
  return ConstantIntRanges::maxRange(
      ConstantIntRanges::getStorageBitwidth(getElementTypeOrSelf(value)));
}

namespace {
class RangeFinder {
public:
  ConstantIntRanges find(Value tensor, int depth) {
    if (auto found = known.find(tensor); found != known.end())
      return found->second;
    const ConstantIntRanges range = infer(tensor, depth);
    known.try_emplace(tensor, range);
    return range;
  }

private:
  ConstantIntRanges infer(Value tensor, int depth);
  ConstantIntRanges inferMap(nn::MapOp map, int depth);

  /// Of tensors, and of the scalars in maps.
  DenseMap<Value, ConstantIntRanges> known;
};
} // namespace

ConstantIntRanges RangeFinder::inferMap(nn::MapOp map, int depth) {
  for (auto [argument, input] :
       llvm::zip(map.getBody()->getArguments(), map.getInputs())) {
    const ConstantIntRanges range = find(input, depth + 1);
    known.try_emplace(argument, range);
  }
  auto get = [&](Value scalar) { return find(scalar, maxDepthOfRange); };
  for (auto op : map.getBody()->getOps<InferIntRangeInterface>())
    if (op->getResult(0).getType().isInteger())
      op.inferResultRanges(llvm::map_to_vector(op->getOperands(), get),
                           [&](Value result, const ConstantIntRanges &range) {
                             known.try_emplace(result, range);
                           });
  return get(map.getBody()->back().getOperand(0));
}

ConstantIntRanges RangeFinder::infer(Value tensor, int depth) {
  Operation *op = tensor.getDefiningOp();
  Type type = getElementTypeOrSelf(tensor);
  if (!op || depth >= maxDepthOfRange || !type.isInteger())
    return getWholeRange(tensor);
  auto between = [&](int64_t low, int64_t high) {
    const unsigned width = type.getIntOrFloatBitWidth();
    if (!llvm::isIntN(width, low) || !llvm::isIntN(width, high))
      return getWholeRange(tensor);
    return ConstantIntRanges::fromSigned(APInt(width, low, /*isSigned=*/true),
                                         APInt(width, high, /*isSigned=*/true));
  };
  if (auto map = dyn_cast<nn::MapOp>(op))
    return inferMap(map, depth);
  if (auto top = dyn_cast<nn::TopKOp>(op))
    return between(0, nn::getShape(top.getInput())[top.getAxis()]);

  SmallVector<int64_t> lows;
  SmallVector<int64_t> highs;
  auto reduce = dyn_cast<nn::ReduceOp>(op);
  if (auto data = nn::ConstantData::of(tensor)) {
    for (const int64_t i : llvm::seq(data->isSplat() ? 1 : data->size()))
      lows.push_back(data->getInteger(i));
    highs = lows;
  } else if (auto sizes = dyn_cast<nn::SizesOp>(op)) {
    for (const Extent &size : sizes.getValues().getExtents()) {
      lows.push_back(size.min());
      highs.push_back(size.max());
    }
  } else if (nn::isView(op) || reduce) {
    // Exporters write the lesser of two as the least of a list.
    auto list = op->getOperand(0).getDefiningOp<nn::ConcatOp>();
    const bool takesLeast = reduce && list && nn::countElements(tensor) == 1 &&
                            reduce.getCombiner() == nn::Combiner::Min;
    for (Value part : (takesLeast ? list : op)
                          ->getOperands()
                          .drop_back(isa<nn::GatherOp>(op) ? 1 : 0)) {
      const ConstantIntRanges range = find(part, depth + 1);
      lows.push_back(range.smin().getSExtValue());
      highs.push_back(range.smax().getSExtValue());
    }
    if (takesLeast)
      highs = {*llvm::min_element(highs)};
  }
  if (lows.empty())
    return getWholeRange(tensor);
  const int64_t low = *llvm::min_element(lows);
  const int64_t high = *llvm::max_element(highs);
  if (!reduce || reduce.getCombiner() == nn::Combiner::Max ||
      reduce.getCombiner() == nn::Combiner::Min)
    return between(low, high);
  if (reduce.getCombiner() != nn::Combiner::Sum || low < -maxModestBound ||
      high > maxModestBound)
    return getWholeRange(tensor);
  const int64_t terms = nn::countElements(reduce.getInput()) /
                        std::max<int64_t>(nn::countElements(tensor), 1);
  return between(std::min<int64_t>(low, 0) * terms,
                 std::max<int64_t>(high, 0) * terms);
}

std::optional<int64_t> importer::findUpperBound(Value tensor) {
  const int64_t high = RangeFinder().find(tensor, 0).smax().getSExtValue();
  if (high > maxModestBound)
    return std::nullopt;
  return std::max<int64_t>(high, 0);
}

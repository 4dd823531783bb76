//===- FoldChannelOps.cpp - Folds channel constants into weights ----------===//

#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Origin.h"
#include "dialect/NN/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace pq::nn {
#define GEN_PASS_DEF_FOLDCHANNELOPS
#include "dialect/NN/Transforms/Passes.h.inc"
} // namespace pq::nn

using namespace mlir;
using namespace pq::nn;

namespace {
/// What the maps after a contraction do to one channel: x * factor + addend.
struct ChannelAffine {
  double factor = 1;
  double addend = 0;
};
} // namespace

/// Composes `map`, which reads `value`, onto `channels` if it is one arithmetic
/// op with a constant for each channel.
static bool absorb(MapOp map, Value value,
                   SmallVector<ChannelAffine> &channels) {
  Operation *scalarOp = map.getOnlyScalarOp();
  if (map.getType() != value.getType() ||
      !isa_and_present<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                       arith::DivFOp>(scalarOp))
    return false;
  bool valueIsFirst = map.getInputs()[0] == value;
  Value operand = map.getInputs()[valueIsFirst ? 1 : 0];
  std::optional<ConstantData> data = ConstantData::of(operand);
  if (!data || (!data->isSplat() && data->size() != getShape(operand).back()) ||
      (!valueIsFirst && !scalarOp->hasTrait<OpTrait::IsCommutative>()))
    return false;

  SmallVector<ChannelAffine> composed = channels;
  for (auto [index, channel] : llvm::enumerate(composed)) {
    double constant = data->get<float>(data->size() == 1 ? 0 : index);
    if (isa<arith::SubFOp>(scalarOp))
      constant = -constant;
    if (isa<arith::DivFOp>(scalarOp))
      constant = 1 / constant;
    bool adds = isa<arith::AddFOp, arith::SubFOp>(scalarOp);
    if (!std::isfinite(constant) || (adds && constant <= -minMaskMagnitude))
      return false;
    if (adds)
      channel.addend += constant;
    else
      channel = {channel.factor * constant, channel.addend * constant};
  }
  channels = std::move(composed);
  return true;
}

static Value scaleWeights(ImplicitLocOpBuilder &b, ConstantOp weights,
                          int64_t axis, ArrayRef<ChannelAffine> channels) {
  ConstantData data(weights.getValue());
  int64_t run = computeStrides(getShape(weights))[axis];
  auto fill = [&](MutableArrayRef<char> bytes) {
    auto *scaled = reinterpret_cast<float *>(bytes.data());
    for (int64_t i = 0; i < data.size();)
      for (const ChannelAffine &channel : channels)
        for (int64_t end = i + run; i < end; ++i)
          scaled[i] = static_cast<float>(data.get<float>(i) * channel.factor);
  };
  return createConstant(b, weights.getName(),
                        createElements(getTensorType(weights), fill));
}

template <typename Contraction>
static void foldInto(Contraction op) {
  auto weights = op->getOperand(1).template getDefiningOp<ConstantOp>();
  std::optional<ConstantData> bias =
      op.getBias() ? ConstantData::of(op.getBias()) : std::nullopt;
  if (!weights || (op.getBias() && !bias))
    return;
  SmallVector<ChannelAffine> channels(getShape(op).back());
  if (bias)
    for (auto [index, channel] : llvm::enumerate(channels))
      channel.addend = bias->get<float>(index);

  Value last = op;
  while (last.hasOneUse()) {
    auto map = dyn_cast<MapOp>(*last.user_begin());
    if (!map || !absorb(map, last, channels))
      break;
    last = map;
  }
  if (last == op.getResult())
    return;

  ImplicitLocOpBuilder b(op.getLoc(), op);
  if (llvm::any_of(channels, [](ChannelAffine c) { return c.factor != 1; }))
    op->setOperand(
        1, scaleWeights(b, weights, getOutputChannelAxis(op), channels));
  SmallVector<float> addends = llvm::map_to_vector(
      channels, [](ChannelAffine c) { return static_cast<float>(c.addend); });
  auto biasType = RankedTensorType::get(std::ssize(addends), b.getF32Type());
  op.getBiasMutable().assign(
      createConstant(b, weights.getName() + ".bias",
                     createElements(biasType, ArrayRef(addends))));

  Origin origin = Origin::of(op.getLoc());
  origin.tensor = Origin::of(last.getLoc()).tensor;
  op->setLoc(origin.toLocation(op.getContext()));
  last.replaceAllUsesWith(op);
}

namespace {
struct FoldChannelOpsPass
    : pq::nn::impl::FoldChannelOpsBase<FoldChannelOpsPass> {
  void runOnOperation() override {
    for (Block &block : getOperation()) {
      llvm::for_each(block.getOps<ConvOp>(), foldInto<ConvOp>);
      llvm::for_each(block.getOps<MatMulOp>(), foldInto<MatMulOp>);
      eraseDeadOps(block);
    }
  }
};
} // namespace

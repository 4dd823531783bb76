//===- RemoveDeadChannels.cpp - Drops channels that change nothing --------===//

#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/Transforms/ChannelFlow.h"
#include "dialect/NN/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/BitVector.h"

namespace pq::nn {
#define GEN_PASS_DEF_REMOVEDEADCHANNELS
#include "dialect/NN/Transforms/Passes.h.inc"
} // namespace pq::nn

using namespace mlir;
using namespace pq::nn;

/// Vector loops have no remainder on a multiple of this many channels.
static constexpr int64_t alignment = 8;
/// To reach one, a group may keep a spare channel for this many live ones.
static constexpr int64_t livePerSpare = 8;

/// By group, for all groups that may change.
using Liveness = DenseMap<unsigned, llvm::BitVector>;

/// A channel is live if it matters to a live row. Starting from none finds the
/// dead channels that feed only each other too.
static Liveness findLiveChannels(const ChannelFlow &flow) {
  Liveness live;
  DenseMap<unsigned, SmallVector<const Filter *>> producers;
  SmallVector<std::pair<const Filter *, int64_t>> liveRows;
  for (const Filter &filter : flow.getFilters()) {
    unsigned group = flow.get(filter.getOp()->getResult(0)).group;
    if (group == ChannelFlow::fixedGroup) {
      for (int64_t row = 0; row < filter.countRows(); ++row)
        liveRows.emplace_back(&filter, row);
    } else if (!filter.isDepthwise()) {
      live[group].resize(filter.countRows());
      producers[group].push_back(&filter);
    }
  }
  while (!liveRows.empty()) {
    auto [filter, row] = liveRows.pop_back_val();
    const Channels &input = flow.get(filter->getOp()->getOperand(0));
    if (input.group == ChannelFlow::fixedGroup)
      continue;
    llvm::BitVector &isLive = live[input.group];
    for (int64_t column = 0; column < filter->countColumns(); ++column) {
      int64_t channel = input.layout.getChannel(column);
      if (isLive.test(channel) || !filter->matters(row, column))
        continue;
      isLive.set(channel);
      for (const Filter *producer : producers[input.group])
        liveRows.emplace_back(producer, channel);
    }
  }
  return live;
}

/// For each new index of an axis, the old one, or `noIndex` for zeros.
using Indices = std::vector<int64_t>;
static constexpr int64_t noIndex = -1;

static int64_t countSpares(int64_t live, int64_t before) {
  if (live == 0)
    return 1;
  int64_t spares = -live & (alignment - 1);
  return spares * livePerSpare <= live && live + spares <= before ? spares : 0;
}

namespace {

/// A spare channel repeats a live one, so that it is finite and of ordinary
/// size, and it is read with weights of zero.
enum class Spares : uint8_t { Repeat, Zero };

/// The elements of a constant, as it is being cut down.
class Excerpt {
public:
  explicit Excerpt(ConstantOp constant);

  void select(int64_t axis, const Indices &indices);
  void assignTo(OpOperand &operand);

private:
  ConstantOp constant;
  Shape shape;
  std::vector<char> bytes;
};

class ChannelRemover {
public:
  ChannelRemover(const ChannelFlow &flow, Liveness live)
      : flow(flow), live(std::move(live)) {}

  void run(Block &network);

private:
  bool shrinks(Value tensor) const;
  Indices listKept(Value tensor, Spares spares) const;
  void cutBias(const Filter &filter, const Indices &rows);
  void cutFilter(const Filter &filter);
  void cutChannelwise(Operation *op);

  const ChannelFlow &flow;
  Liveness live;
};

} // namespace

Excerpt::Excerpt(ConstantOp constant)
    : constant(constant), shape(getShape(constant)) {
  ConstantData data(constant.getValue());
  int64_t width = getElementBytes(constant.getType().getElementType());
  bytes.resize(data.size() * width);
  for (int64_t i = 0; i < data.size(); ++i)
    std::memcpy(&bytes[i * width], data.getAddress(i), width);
}

void Excerpt::select(int64_t axis, const Indices &indices) {
  int64_t length = getElementBytes(constant.getType().getElementType()) *
                   llvm::product_of(ArrayRef(shape).drop_front(axis + 1));
  std::vector<char> selected;
  for (ArrayRef<char> rest = bytes; !rest.empty();
       rest = rest.drop_front(shape[axis] * length))
    for (int64_t index : indices) {
      if (index == noIndex)
        selected.resize(selected.size() + length);
      else
        llvm::append_range(selected, rest.slice(index * length, length));
    }
  bytes = std::move(selected);
  shape[axis] = std::ssize(indices);
}

void Excerpt::assignTo(OpOperand &operand) {
  ImplicitLocOpBuilder b(constant.getLoc(), constant);
  operand.set(createConstant(
      b, constant.getName(),
      createElements(constant.getType().clone(shape), ArrayRef(bytes))));
}

bool ChannelRemover::shrinks(Value tensor) const {
  auto found = live.find(flow.get(tensor).group);
  return found != live.end() && !found->second.all();
}

/// Along the channel axis of a tensor that shrinks.
Indices ChannelRemover::listKept(Value tensor, Spares spares) const {
  const auto &[axis, run, count] = flow.get(tensor).layout;
  const llvm::BitVector &isLive = live.at(flow.get(tensor).group);
  Indices channels(isLive.set_bits_begin(), isLive.set_bits_end());
  int64_t liveCount = std::ssize(channels);
  for (int64_t spare = 0; spare < countSpares(liveCount, count); ++spare)
    channels.push_back(liveCount == 0 ? 0 : channels[spare]);

  Indices indices;
  for (int64_t first = 0; first < getShape(tensor)[axis]; first += count * run)
    for (int64_t i = 0; i < std::ssize(channels) * run; ++i) {
      bool isZero = spares == Spares::Zero && i / run >= liveCount;
      indices.push_back(isZero ? noIndex
                               : first + (channels[i / run] * run) + (i % run));
    }
  return indices;
}

/// Keeps the bias of `rows`, and adds what the dead input channels gave them.
void ChannelRemover::cutBias(const Filter &filter, const Indices &rows) {
  Operation *op = filter.getOp();
  Value input = op->getOperand(0);
  Indices absorbed;
  if (shrinks(input) && !filter.isDepthwise()) {
    const Channels &channels = flow.get(input);
    for (int64_t column = 0; column < filter.countColumns(); ++column)
      if (!live.at(channels.group).test(channels.layout.getChannel(column)))
        absorbed.push_back(column);
  }
  std::vector<float> values;
  for (int64_t row : rows)
    values.push_back(filter.getBias(row, absorbed));
  bool hasBias = op->getNumOperands() > 2;
  if (!hasBias && llvm::all_of(values, [](float value) { return value == 0; }))
    return;

  auto last = op->getOperands().back().getDefiningOp<ConstantOp>();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto type = RankedTensorType::get(std::ssize(values), b.getF32Type());
  Value bias = createConstant(b, last.getName() + (hasBias ? "" : ".bias"),
                              createElements(type, ArrayRef(values)));
  op->setOperands({input, op->getOperand(1), bias});
}

void ChannelRemover::cutFilter(const Filter &filter) {
  Operation *op = filter.getOp();
  Value input = op->getOperand(0);
  Value result = op->getResult(0);
  if (!shrinks(input) && !shrinks(result))
    return;
  auto all = llvm::seq(filter.countRows());
  Indices rows = shrinks(result) ? listKept(result, Spares::Repeat)
                                 : Indices(all.begin(), all.end());
  Excerpt weights(op->getOperand(1).getDefiningOp<ConstantOp>());
  weights.select(getOutputChannelAxis(op), rows);
  if (filter.isDepthwise())
    cast<ConvOp>(op).setGroups(rows.size());
  else if (shrinks(input))
    weights.select(getInputChannelAxis(op), listKept(input, Spares::Zero));
  weights.assignTo(op->getOpOperand(1));
  cutBias(filter, rows);
}

/// Cuts the constants that a map or a concatenation has for each channel.
void ChannelRemover::cutChannelwise(Operation *op) {
  Value result = op->getResult(0);
  int64_t axis = flow.get(result).layout.axis;
  for (OpOperand &operand : op->getOpOperands()) {
    auto constant = operand.get().getDefiningOp<ConstantOp>();
    if (!constant || getShape(constant)[axis] == 1)
      continue;
    Excerpt excerpt(constant);
    excerpt.select(axis, listKept(result, Spares::Repeat));
    excerpt.assignTo(operand);
  }
}

void ChannelRemover::run(Block &network) {
  SmallVector<Value> shrinking;
  for (Operation &op : network)
    llvm::copy_if(op.getResults(), std::back_inserter(shrinking),
                  [&](Value result) { return shrinks(result); });
  for (const Filter &filter : flow.getFilters())
    cutFilter(filter);
  for (Value tensor : shrinking) {
    if (!isContraction(tensor.getDefiningOp()))
      cutChannelwise(tensor.getDefiningOp());
    Shape shape(getShape(tensor));
    shape[flow.get(tensor).layout.axis] =
        std::ssize(listKept(tensor, Spares::Repeat));
    tensor.setType(getTensorType(tensor).clone(shape));
  }
}

/// A splat takes no memory, unless it is a contraction's weight.
static int64_t countConstantBytes(Block &network) {
  int64_t bytes = 0;
  for (auto constant : network.getOps<ConstantOp>())
    if (!constant.getValue().isSplat() ||
        llvm::any_of(constant->getUses(), [](OpOperand &use) {
          return isContraction(use.getOwner()) && use.getOperandNumber() == 1;
        }))
      bytes += getTensorBytes(constant.getType());
  return bytes;
}

static bool mayHaveDeadChannels(Block &network) {
  return llvm::any_of(network, [](Operation &op) {
    std::optional<Filter> filter = Filter::of(&op);
    return filter && filter->hasFaintLine();
  });
}

namespace {
struct RemoveDeadChannelsPass
    : pq::nn::impl::RemoveDeadChannelsBase<RemoveDeadChannelsPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    // What a channel holds may depend on the sizes.
    if (!function.getBody().hasOneBlock() ||
        !llvm::all_of(function.getArguments(), hasFixedShape) ||
        !mayHaveDeadChannels(function.front()))
      return markAllAnalysesPreserved();
    Block &network = function.front();
    eraseDeadOps(network);
    int64_t before = countConstantBytes(network);
    const ChannelFlow flow(network);
    ChannelRemover(flow, findLiveChannels(flow)).run(network);
    eraseDeadOps(network);
    if (int64_t removed = before - countConstantBytes(network))
      function->setAttr(removedBytesName,
                        Builder(function).getI64IntegerAttr(removed));
  }
};
} // namespace

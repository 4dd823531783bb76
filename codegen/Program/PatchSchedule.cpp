//===- PatchSchedule.cpp - The order in which kernels take turns on rows --===//

#include "codegen/Program/PatchSchedule.h"
#include "codegen/IR/ProgramOps.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static int64_t countRows(Value tensor) { return nn::getShape(tensor)[1]; }

/// A NaR spoils a whole layer, but just one patch, and so would change the
/// bits.
static bool mayMakeNan(Operation &op) {
  if (isa<arith::DivFOp>(op))
    return !matchPattern(op.getOperand(1), m_Constant()) &&
           !matchPattern(
               op.getOperand(1),
               m_Op<arith::AddFOp>(m_Op<math::ExpOp>(), m_Constant()));
  return isa<arith::RemFOp, math::LogOp, math::SqrtOp, math::RsqrtOp,
             math::PowFOp, nn::GuardOp>(op);
}

static bool isElementwise(Operation *op) {
  if (auto map = dyn_cast<nn::MapOp>(op))
    return llvm::none_of(*map.getBody(), mayMakeNan);
  return isa<posit::QuantizeOp, posit::DequantizeOp>(op);
}

template <typename Op>
static Footprint readThrough(Op op, int64_t window, Footprint result) {
  const int64_t stride = op.getStrides()[0];
  const int64_t pad = op.getPads()[0];
  return {result.stride * stride, (result.low * stride) - pad,
          (result.high * stride) - pad + ((window - 1) * op.getDilations()[0])};
}

/// What `op` reads of one operand, if that is not all.
static std::optional<Footprint> readOperand(OpOperand &operand,
                                            Footprint result) {
  Operation *op = operand.getOwner();
  ArrayRef<int64_t> shape = nn::getShape(operand.get());
  if (auto pool = dyn_cast<nn::PoolOp>(op))
    return readThrough(pool, pool.getWindow()[0], result);
  if (auto conv = dyn_cast<nn::ConvOp>(op))
    return operand.getOperandNumber() == 0
               ? std::optional(readThrough(
                     conv, nn::getShape(conv.getFilter())[2], result))
               : std::nullopt;
  const bool keepsRows =
      (isElementwise(op) || isa<nn::ConcatOp>(op)) &&
      shape.size() == nn::getShape(op->getResult(0)).size() &&
      shape.size() > 1 && shape[1] == countRows(op->getResult(0));
  return keepsRows ? std::optional(result) : std::nullopt;
}

static std::optional<Footprint> join(std::optional<Footprint> left,
                                     std::optional<Footprint> right) {
  if (!left || !right || left->stride != right->stride)
    return std::nullopt;
  return Footprint{left->stride, std::min(left->low, right->low),
                   std::max(left->high, right->high)};
}

/// Whether the kernel's result is stored straight from the convolution's sums.
static bool endsKernel(Operation *op) {
  return llvm::all_of(op->getUsers(), [&](Operation *user) {
    return isa<nn::YieldOp>(user) ||
           (isElementwise(user) &&
            nn::haveSamePositions(user->getResult(0), op->getResult(0)) &&
            endsKernel(user));
  });
}

std::optional<Footprints> codegen::findFootprints(nn::KernelOp kernel) {
  ArrayRef<int64_t> shape = nn::getShape(kernel);
  Block *body = kernel.getBody();
  if (shape.size() < 3 || shape[0] != 1 || shape[1] > INT16_MAX ||
      nn::countElements(kernel) == 0 ||
      llvm::range_size(body->getOps<nn::ConvOp>()) > 1)
    return std::nullopt;
  DenseMap<Value, std::optional<Footprint>> read;
  read[kernel.getStoredValue()] = Footprint();
  for (Operation &op : llvm::reverse(body->without_terminator())) {
    const std::optional<Footprint> result = read.lookup(op.getResult(0));
    // A loop nest takes its axes from a view that ends it.
    const bool isView = nn::isView(&op) && !isa<nn::GatherOp>(op) &&
                        (isa<nn::ConcatOp>(op) || !endsKernel(&op));
    if (!isView && !isElementwise(&op) && !isa<nn::PoolOp>(op) &&
        !op.hasTrait<OpTrait::ConstantLike>() &&
        !(isa<nn::ConvOp>(op) && endsKernel(&op)))
      return std::nullopt;
    for (OpOperand &operand : op.getOpOperands()) {
      const std::optional<Footprint> own =
          result ? readOperand(operand, *result) : std::nullopt;
      auto [place, isNew] = read.try_emplace(operand.get(), own);
      place->second = join(place->second, own);
    }
  }
  return llvm::map_to_vector(body->getArguments(),
                             [&](Value input) { return read.lookup(input); });
}

namespace {
/// Runs each kernel only when a later one wants its rows.
class Scheduler {
public:
  Scheduler(ArrayRef<nn::KernelOp> kernels, int64_t patches);

  bool link(ArrayRef<Footprints> footprints);
  PatchSchedule run();

private:
  /// The other end of a tensor that passes between two of the kernels.
  struct Link {
    size_t kernel;
    Footprint footprint;
  };
  struct State {
    nn::KernelOp kernel;
    int64_t height;
    SmallVector<Link> sources = {};
    SmallVector<Link> readers = {};
    bool isWhole = false;
    /// The rows in memory run from `first` up to `done`.
    int64_t first = 0;
    int64_t done = 0;
  };

  /// The last patch steps back over the one before.
  int64_t findNextRow(size_t kernel) const {
    return std::min(states[kernel].done,
                    states[kernel].height - schedule.rows[kernel]);
  }
  void callOnce(size_t kernel);

  std::vector<State> states;
  PatchSchedule schedule;
};
} // namespace

Scheduler::Scheduler(ArrayRef<nn::KernelOp> kernels, int64_t patches) {
  for (nn::KernelOp kernel : kernels) {
    State &state = states.emplace_back(State{kernel, countRows(kernel)});
    schedule.rows.push_back(llvm::divideCeilSigned(state.height, patches));
    state.isWhole =
        kernel->use_empty() || schedule.rows.back() == state.height ||
        llvm::any_of(kernel->getUsers(), [&](Operation *user) {
          return !llvm::is_contained(kernels, dyn_cast<nn::KernelOp>(user));
        });
    schedule.held.push_back(state.isWhole ? state.height : 0);
  }
}

bool Scheduler::link(ArrayRef<Footprints> footprints) {
  for (auto [reader, state] : llvm::enumerate(states))
    for (auto [operand, footprint] :
         llvm::zip(state.kernel.getInputs(), footprints[reader]))
      for (size_t source : llvm::seq(reader)) {
        if (states[source].kernel.getResult() != operand)
          continue;
        if (!footprint)
          return false;
        state.sources.push_back({source, *footprint});
        states[source].readers.push_back({reader, *footprint});
      }
  return true;
}

void Scheduler::callOnce(size_t kernel) {
  State &state = states[kernel];
  const int64_t row = findNextRow(kernel);
  const int64_t end = row + schedule.rows[kernel];
  for (auto [source, footprint] : state.sources)
    while (states[source].done <
           std::min(((end - 1) * footprint.stride) + footprint.high + 1,
                    states[source].height))
      callOnce(source);

  int64_t first = state.isWhole ? 0 : row;
  for (auto [reader, footprint] : state.readers)
    if (states[reader].done < states[reader].height)
      first = std::min(first, (findNextRow(reader) * footprint.stride) +
                                  footprint.low);
  first = std::max<int64_t>(first, 0);
  const int64_t dropped = first - state.first;
  SmallVector<int64_t> call = {static_cast<int64_t>(kernel), row, dropped,
                               dropped == 0 ? 0 : row - first, first};
  for (const Link &source : state.sources)
    call.push_back(states[source.kernel].first);
  schedule.calls.emplace_back(call.begin(), call.end());
  schedule.held[kernel] = std::max(schedule.held[kernel], end - first);
  state.first = first;
  state.done = end;
}

PatchSchedule Scheduler::run() {
  // A tensor that is held whole is wanted whole. They advance together.
  for (;;) {
    std::optional<size_t> behind;
    for (auto [kernel, state] : llvm::enumerate(states))
      if (state.isWhole && state.done < state.height &&
          (!behind || state.done * states[*behind].height <=
                          states[*behind].done * state.height))
        behind = kernel;
    if (!behind)
      return schedule;
    callOnce(*behind);
  }
}

std::optional<PatchSchedule> PatchSchedule::of(ArrayRef<nn::KernelOp> kernels,
                                               ArrayRef<Footprints> footprints,
                                               int64_t patches) {
  Scheduler scheduler(kernels, patches);
  return scheduler.link(footprints) ? std::optional(scheduler.run())
                                    : std::nullopt;
}

//===- PlanArena.cpp - Gives each buffer its place in the arena -----------===//

#include "codegen/Passes.h"
#include "codegen/Program/ArenaPlanner.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Signature.h"

namespace pq::codegen {
#define GEN_PASS_DEF_PLANARENA
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using program::DispatchOp;

/// Cores fetch lines of cache in pairs, which two threads should not share.
static constexpr int64_t threadScratchAlignment = 128;

namespace {
/// Gathers the lifetimes of buffers. The same dispatch of every entry point
/// has the same slots, so one plan serves them all.
class Slots {
public:
  explicit Slots(func::FuncOp network)
      : network(network),
        lastStep(llvm::range_size(network.getOps<DispatchOp>()) - 1) {}

  void add(func::FuncOp entry);
  program::ArenaAttr place();

private:
  /// A dispatch's number, and whether the slot is its scratch.
  using Key = std::pair<int64_t, bool>;

  size_t claim(Key key, Lifetime lifetime);
  void addScratch(program::ScratchOp scratch, DispatchOp dispatch,
                  int64_t number, Lifetime lifetime);
  std::optional<size_t> findSpentSlot(DispatchOp dispatch) const;

  func::FuncOp network;
  int64_t lastStep;
  std::vector<Lifetime> lifetimes;
  std::map<Key, size_t> claimed;
  DenseMap<Operation *, size_t> slots;
  /// The inputs are read in the steps before this one.
  int64_t inputSteps = 0;
  int64_t threads = 1;
  int64_t threadStride = 0;
};
} // namespace

/// A thread's scratch stays in one place, and so in its own core's cache.
static constexpr std::pair<int64_t, bool> threadScratchKey = {-1, true};

size_t Slots::claim(Key key, Lifetime lifetime) {
  auto [place, isNew] = claimed.try_emplace(key, lifetimes.size());
  if (isNew)
    lifetimes.push_back(lifetime);
  int64_t &bytes = lifetimes[place->second].bytes;
  bytes = std::max(bytes, lifetime.bytes);
  return place->second;
}

void Slots::addScratch(program::ScratchOp scratch, DispatchOp dispatch,
                       int64_t number, Lifetime lifetime) {
  auto bytes = static_cast<int64_t>(scratch.getBytes());
  lifetime.bytes = bytes;
  if (!dispatch.isThreaded()) {
    slots[scratch] = claim({number, true}, lifetime);
    return;
  }
  threads = std::max<int64_t>(threads, dispatch.getThreads());
  threadStride = std::max<int64_t>(
      threadStride, llvm::alignTo(bytes, threadScratchAlignment));
  slots[scratch] =
      claim(threadScratchKey, {threads * threadStride, 0, lastStep});
}

/// That of an argument that can be updated in place, and is not read later.
std::optional<size_t> Slots::findSpentSlot(DispatchOp dispatch) const {
  auto isLater = [&](Operation *user) {
    return dispatch->isBeforeInBlock(user);
  };
  for (int64_t number : dispatch.getInPlace()) {
    auto buffer =
        dispatch.getArguments()[number].getDefiningOp<program::BufferOp>();
    if (slots.contains(buffer) && llvm::none_of(buffer->getUsers(), isLater))
      return slots.at(buffer);
  }
  return std::nullopt;
}

/// The steps that take turns with this one, and so are live together with it.
static std::pair<int64_t, int64_t> findTurns(DispatchOp dispatch,
                                             int64_t step) {
  Value patches = dispatch.getPatches();
  if (!patches)
    return {step, step};
  const int64_t first =
      step - llvm::count_if(patches.getUsers(), [&](Operation *other) {
        return other->isBeforeInBlock(dispatch);
      });
  return {first, first + patches.getNumUses() - 1};
}

void Slots::add(func::FuncOp entry) {
  for (auto [index, dispatch] : llvm::enumerate(entry.getOps<DispatchOp>())) {
    // Any further dispatches only copy outputs, and count as the last step.
    auto number = static_cast<int64_t>(index);
    const auto [first, step] = findTurns(dispatch, std::min(number, lastStep));
    for (Value argument : dispatch.getArguments()) {
      Operation *source = argument.getDefiningOp();
      if (auto scratch = dyn_cast_if_present<program::ScratchOp>(source)) {
        addScratch(scratch, dispatch, dispatch.getPatches() ? first : number,
                   {0, first, step});
      } else if (slots.contains(source)) {
        int64_t &last = lifetimes[slots.at(source)].last;
        last = std::max(last, step);
      } else if (!source && !program::isOutput(cast<BlockArgument>(argument))) {
        inputSteps = std::max(inputSteps, step + 1);
      }
    }
    auto result = dispatch.getDestination().getDefiningOp<program::BufferOp>();
    if (!result || result.getLasting())
      continue;
    if (std::optional<size_t> spent = findSpentSlot(dispatch);
        spent && entry == network)
      claimed[{number, false}] = *spent;
    slots[result] = claim({number, false},
                          {nn::getTensorBytes(result.getType()), first, step});
  }
}

program::ArenaAttr Slots::place() {
  ArenaPlan plan = planArena(lifetimes, abiAlignment, inputSteps);
  const auto header = static_cast<int64_t>(
      llvm::alignTo(program::getHeaderBytes(network), abiAlignment));
  for (int64_t &offset : plan.offsets)
    offset += header;
  for (int64_t *place : {&plan.bytes, &plan.lowerBound, &plan.inputRoom.offset})
    *place += header;
  auto shared = claimed.find(threadScratchKey);
  std::vector<bool> isScratch(lifetimes.size());
  for (auto [op, slot] : slots) {
    auto scratch = dyn_cast<program::ScratchOp>(op);
    isScratch[slot] = scratch != nullptr;
    if (!scratch) {
      cast<program::BufferOp>(op).setOffset(plan.offsets[slot]);
      continue;
    }
    scratch.setOffset(plan.offsets[slot]);
    if (shared != claimed.end() && slot == shared->second)
      scratch.setStride(threadStride);
  }
  MLIRContext *context = network.getContext();
  SmallVector<program::SlotAttr> placed;
  for (auto [slot, lifetime] : llvm::enumerate(lifetimes))
    placed.push_back(program::SlotAttr::get(context, plan.offsets[slot],
                                            lifetime.bytes, lifetime.first,
                                            lifetime.last, isScratch[slot]));
  return program::ArenaAttr::getChecked(
      [&] { return network.emitError(); }, context, plan.bytes, plan.lowerBound,
      plan.inputRoom.offset, plan.inputRoom.bytes, ArrayRef(placed));
}

/// Returns the bytes of the state, whose first line has the count of tokens.
static int64_t planState(func::FuncOp network) {
  uint64_t end = abiAlignment;
  for (auto buffer : network.getOps<program::BufferOp>())
    if (buffer.getLasting()) {
      buffer.setOffset(end);
      end += llvm::alignTo(nn::getTensorBytes(buffer.getType()), abiAlignment);
    }
  return static_cast<int64_t>(end);
}

namespace {
struct PlanArenaPass : codegen::impl::PlanArenaBase<PlanArenaPass> {
  void runOnOperation() override {
    SmallVector<func::FuncOp> entries = program::getEntries(getOperation());
    if (entries.empty())
      return;
    Slots slots(entries.front());
    for (func::FuncOp entry : entries)
      slots.add(entry);
    program::ArenaAttr arena = slots.place();
    if (!arena)
      return signalPassFailure();
    getOperation()->setAttr(program::arenaAttrName, arena);
    if (entries.front()->hasAttr(nn::decoderAttrName))
      getOperation()->setAttr(
          program::stateAttrName,
          Builder(&getContext()).getI64IntegerAttr(planState(entries.front())));
  }
};
} // namespace

//===- FitArena.cpp - Smaller bands, and patches, for less RAM ------------===//

#include "codegen/Contraction/RecordedPlan.h"
#include "codegen/IR/ProgramOps.h"
#include "codegen/Passes.h"
#include "codegen/Program/PatchSchedule.h"
#include "dialect/NN/IR/InputRounding.h"
#include "dialect/NN/IR/Signature.h"

namespace pq::codegen {
#define GEN_PASS_DEF_FITARENA
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// Bands under this size cost more time than patches do.
static constexpr int64_t modestScratch = 3072;
/// The kernels of one stage, and the calls of them all.
static constexpr size_t maxPatchedKernels = 48;
static constexpr size_t maxCalls = 2048;

static int64_t align(int64_t bytes) {
  return static_cast<int64_t>(llvm::alignTo(bytes, abiAlignment));
}

namespace {
struct Step {
  nn::KernelOp kernel;
  /// Those of its result in the arena, which lasts through step `last`.
  int64_t bytes = 0;
  size_t last = 0;
  /// With the bands that it would like, and with the smallest.
  int64_t scratch = 0;
  int64_t leastScratch = 0;
  std::optional<Footprints> footprints = std::nullopt;
};

/// The steps from `begin` up to `end` run patch by patch.
struct Layout {
  size_t begin = 0;
  size_t end = 0;
  PatchSchedule schedule = {};
};

class ArenaFitter {
public:
  ArenaFitter(func::FuncOp network, const Target &target);

  void fit(int64_t limit);

private:
  void describeContraction(Operation *op, Step &step);
  std::vector<int64_t> countLiveBytes(const Layout &layout) const;
  int64_t findPeak(const Layout &layout, int64_t scratch) const;
  void visitLayouts(function_ref<bool(const Layout &)> isChosen) const;
  void record(const Layout &layout, int64_t limit);

  func::FuncOp network;
  const Target &target;
  std::vector<Step> steps;
};
} // namespace

ArenaFitter::ArenaFitter(func::FuncOp network, const Target &target)
    : network(network), target(target) {
  const bool mayPatch = nn::getSignature(network).sizes.empty() &&
                        !target.isThreaded() && !getCoreFormat(target);
  DenseMap<Operation *, size_t> numbers;
  for (auto kernel : network.getOps<nn::KernelOp>()) {
    numbers[kernel] = steps.size();
    for (Value operand : kernel.getInputs())
      if (auto source = numbers.find(operand.getDefiningOp());
          source != numbers.end())
        steps[source->second].last = steps.size();
    const bool isOutside =
        kernel.appends() ||
        llvm::any_of(kernel->getUsers(), llvm::IsaPred<func::ReturnOp>);
    steps.push_back(
        {.kernel = kernel,
         .bytes = isOutside ? 0 : align(nn::getTensorBytes(kernel.getType())),
         .last = steps.size(),
         .footprints = mayPatch ? findFootprints(kernel) : std::nullopt});
  }
  for (Operation *op : findContractions(network, target))
    describeContraction(op,
                        steps[numbers.at(op->getParentOfType<nn::KernelOp>())]);
}

void ArenaFitter::describeContraction(Operation *op, Step &step) {
  const ContractionPlan plan = ContractionPlan::choose(op, target);
  if (plan.dot->sumsLimbs())
    return step.footprints.reset();
  step.scratch += plan.estimateScratch();
  step.leastScratch += ContractionPlan::choose(op, target, 0).estimateScratch();
  // One unit for the whole input takes a look at all of it.
  const bool mayScan =
      target.usesPositArithmetic()
          ? plan.roundsInput
          : !nn::isPointwise(op) && (op->hasAttr(nn::roundsInputAttrName) ||
                                     op->hasAttr(nn::roundsToBytesAttrName));
  if (mayScan && step.footprints)
    llvm::fill(*step.footprints, std::nullopt);
}

/// The tensors of each step. Those that a stage touches last all through it.
std::vector<int64_t> ArenaFitter::countLiveBytes(const Layout &layout) const {
  auto isPatched = [&](size_t number) {
    return number >= layout.begin && number < layout.end;
  };
  std::vector<int64_t> live(steps.size());
  for (auto [number, step] : llvm::enumerate(steps)) {
    int64_t bytes = step.bytes;
    if (isPatched(number)) {
      const Value result = step.kernel->getResult(0);
      const int64_t held = layout.schedule.held[number - layout.begin];
      bytes = std::min(bytes, align(program::locateCarry(result, held) + 1));
    }
    for (size_t later :
         llvm::seq(isPatched(number) ? layout.begin : number,
                   isPatched(step.last) ? layout.end : step.last + 1))
      live[later] += bytes;
  }
  return live;
}

/// If each kernel has so much scratch memory, or as near to that as it can.
int64_t ArenaFitter::findPeak(const Layout &layout, int64_t scratch) const {
  int64_t peak = 0;
  for (auto [live, step] : llvm::zip(countLiveBytes(layout), steps))
    peak = std::max(peak, live + align(std::max(std::min(scratch, step.scratch),
                                                step.leastScratch)));
  return peak;
}

/// From the quickest on: no patches, and then ever more of them. Each stage has
/// the step at which the arena is fullest.
void ArenaFitter::visitLayouts(
    function_ref<bool(const Layout &)> isChosen) const {
  const std::vector<int64_t> live = countLiveBytes({});
  const size_t fullest = llvm::max_element(live) - live.begin();
  if (isChosen({}) || !steps[fullest].footprints)
    return;
  size_t first = fullest;
  size_t last = fullest;
  while (first > 0 && steps[first - 1].footprints &&
         fullest - first < maxPatchedKernels / 4)
    --first;
  while (last + 1 < steps.size() && steps[last + 1].footprints &&
         last + 1 - first < maxPatchedKernels)
    ++last;
  SmallVector<nn::KernelOp> kernels;
  SmallVector<Footprints> footprints;
  int64_t height = 0;
  for (const Step &step : ArrayRef(steps).slice(first, last + 1 - first)) {
    kernels.push_back(step.kernel);
    footprints.push_back(*step.footprints);
    height = std::max(height, nn::getShape(kernels.back())[1]);
  }
  for (int64_t rows = height / 2; rows > 0; rows = rows * 3 / 4)
    for (size_t size = 2; size <= kernels.size(); ++size)
      for (size_t begin = first; begin <= std::min(fullest, last + 1 - size);
           ++begin) {
        if (begin + size <= fullest)
          continue;
        std::optional<PatchSchedule> schedule = PatchSchedule::of(
            ArrayRef(kernels).slice(begin - first, size),
            ArrayRef(footprints).slice(begin - first, size), height / rows);
        if (schedule && schedule->calls.size() <= maxCalls &&
            isChosen({begin, begin + size, std::move(*schedule)}))
          return;
      }
}

void ArenaFitter::record(const Layout &layout, int64_t limit) {
  Builder b(network.getContext());
  for (auto [live, step] : llvm::zip(countLiveBytes(layout), steps))
    if (step.scratch != 0)
      step.kernel->setAttr(program::scratchLimitAttrName,
                           b.getI64IntegerAttr(limit - live));
  const PatchSchedule &schedule = layout.schedule;
  if (schedule.calls.empty())
    return;
  for (auto [step, rows, held] : llvm::zip(
           llvm::drop_begin(steps, layout.begin), schedule.rows, schedule.held))
    step.kernel->setAttr(program::patchAttrName,
                         b.getAttr<program::PatchAttr>(rows, held));
  int64_t columns = 0;
  for (ArrayRef<int16_t> call : schedule.calls)
    columns = std::max(columns, std::ssize(call));
  SmallVector<int16_t> table;
  for (ArrayRef<int16_t> call : schedule.calls) {
    llvm::append_range(table, call);
    table.append(columns - call.size(), 0);
  }
  network->setAttr(
      program::scheduleAttrName,
      DenseElementsAttr::get(
          RankedTensorType::get({std::ssize(schedule.calls), columns},
                                b.getI16Type()),
          ArrayRef(table)));
}

void ArenaFitter::fit(int64_t limit) {
  if (steps.empty())
    return;
  Layout best;
  int64_t leastPeak = INT64_MAX;
  for (int64_t scratch : {modestScratch, int64_t{0}})
    if (leastPeak > limit)
      visitLayouts([&](const Layout &layout) {
        if (const int64_t peak = findPeak(layout, scratch); peak < leastPeak) {
          leastPeak = peak;
          best = layout;
        }
        return leastPeak <= limit;
      });
  record(best, std::max(limit, leastPeak));
}

namespace {
struct FitArenaPass : TargetPass<codegen::impl::FitArenaBase<FitArenaPass>> {
  using TargetPass::TargetPass;

  LogicalResult run(ModuleOp module, const Target &target) override {
    if (func::FuncOp network = nn::getNetwork(module);
        network && limit != INT64_MAX)
      ArenaFitter(network, target).fit(limit);
    return success();
  }
};
} // namespace

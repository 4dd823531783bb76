//===- Contraction.cpp - Convolutions and matrix products -----------------===//

#include "codegen/Contraction/Contraction.h"
#include "codegen/Contraction/PanelLoops.h"
#include "codegen/Contraction/RecordedPlan.h"
#include "codegen/Contraction/RegisterTile.h"
#include "codegen/Loops/Blocks.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

namespace {
class ContractionEmitter {
public:
  ContractionEmitter(Value stored, Operation *op, ContractionPlan chosen,
                     Buffer destination, Evaluator &evaluator,
                     EpilogueFactory createEpilogue);

  void emit();

private:
  void emitPanel(const Panel &panel);
  void emitTile(const Panel &panel, const Index &firstPosition);
  SmallVector<Lanes> sumSegment(const Panel &panel, const Index &firstPosition,
                                ArrayRef<TileRow> windows,
                                const Segment &segment, const Index &repeat);
  void loopUnrolled(int64_t count,
                    function_ref<void(const Index &, int64_t)> body);

  Value stored;
  Operation *op;
  Emitter &emitter;
  KernelMemory &memory;
  ContractionPlan plan;
  const ContractionShape &shape;
  InputBand band;
  WeightPanel weights;
  std::unique_ptr<ContractionEpilogue> epilogue;
};
} // namespace

ContractionEmitter::ContractionEmitter(Value stored, Operation *op,
                                       ContractionPlan chosen,
                                       Buffer destination, Evaluator &evaluator,
                                       EpilogueFactory createEpilogue)
    : stored(stored), op(op), emitter(evaluator.getEmitter()),
      memory(evaluator.getMemory()), plan(std::move(chosen)), shape(plan.shape),
      band(plan, op->getOperand(0), evaluator), weights(plan, op, evaluator) {
  epilogue = createEpilogue({plan, op, stored, destination, band, evaluator});
}

void ContractionEmitter::emit() {
  if (shape.axes.front().output % plan.bandRows == 0)
    memory.noteSinglePass(op);
  PanelLoops loops(emitter, memory.getPartition(stored), shape,
                   shape.axes.front().output, plan.bandRows, plan.panelWidth);
  loops.forEachBand([&](const Band &at) {
    if (!shape.isDepthwise)
      band.fill(at.batch, at.firstRow, at.group * shape.inputChannels,
                shape.inputChannels);
    auto emitColumns = [&](const Index &first, int64_t width) {
      loops.ifOwnsPanel(first, [&] {
        emitPanel({at.batch, at.firstRow,
                   at.group * shape.outputChannels + first, width});
      });
    };
    forEachBlockAndTail(emitter, shape.outputChannels, plan.panelWidth,
                        emitColumns);
  });
  // Every thread runs this after its own stores, and all write the same.
  epilogue->finish();
}

void ContractionEmitter::emitPanel(const Panel &panel) {
  if (shape.isDepthwise)
    band.fill(panel.batch, panel.firstRow, panel.firstChannel, panel.width);
  weights.prepare(panel);
  forEachBlock(emitter, plan.getBandPositions(), plan.tileRows,
               [&](const Index &first) { emitTile(panel, first); });
  epilogue->finishPanel(panel);
}

/// Gives `body` the first step of each pass, and as many steps as divide
/// `count`.
void ContractionEmitter::loopUnrolled(
    int64_t count, function_ref<void(const Index &, int64_t)> body) {
  // A loop that decodes weights is long already, and gains nothing by
  // unrolling.
  bool decodes =
      plan.readsWeightsInPlace() && plan.weights && plan.weights->posit;
  int64_t factor = decodes ? 1 : emitter.getIsa().unrolledSteps;
  while (count % factor != 0)
    --factor;
  emitter.loop(count / factor,
               [&](const Index &pass) { body(pass * factor, factor); });
}

/// Returns the sums, as [window][register].
SmallVector<Lanes> ContractionEmitter::sumSegment(const Panel &panel,
                                                  const Index &firstPosition,
                                                  ArrayRef<TileRow> windows,
                                                  const Segment &segment,
                                                  const Index &repeat) {
  RegisterTile tile(emitter,
                    {*plan.dot, panel.width, plan.tileLanes, shape.isDepthwise},
                    windows);
  nn::Shape runs = shape.getWindow();
  runs.back() /= segment.tapsPerRun;
  auto emitRun = [&](At run) {
    Index start = band.getTapOffset(run) + repeat * segment.channels +
                  segment.firstChannel;
    Index firstStep = linearize(run, runs) * segment.stepsPerRun +
                      repeat * segment.stepsPerRepeat + segment.firstStep;
    loopUnrolled(segment.stepsPerRun, [&](const Index &first, int64_t count) {
      tile.addSteps(start + first * plan.getDepth(), count, [&](int64_t step) {
        return weights.loadColumns(panel, firstStep + first + step);
      });
    });
  };
  auto emitTapRow = [&](At outer) {
    auto emitAt = [&](const Index &last) {
      Indices run(outer);
      run.push_back(last);
      emitRun(run);
    };
    if (segment.stepsPerRun > 1)
      return emitter.loop(runs.back(), emitAt);
    loopUnrolled(runs.back(), [&](const Index &first, int64_t count) {
      for (int64_t step : llvm::seq(count))
        emitAt(first + step);
    });
  };
  emitter.loops(ArrayRef(runs).drop_back(), [&](At outer) {
    if (outer.empty())
      return emitTapRow(outer);
    band.unlessPadding(panel.firstRow, firstPosition, outer.front(),
                       [&] { emitTapRow(outer); });
  });
  return tile.readSums();
}

void ContractionEmitter::emitTile(const Panel &panel,
                                  const Index &firstPosition) {
  SmallVector<TileRow> windows;
  for (int64_t row = 0; row < plan.tileRows; ++row)
    windows.push_back({band.getWindow(firstPosition + row)});
  epilogue->startTile(panel, firstPosition);
  for (size_t number = 0; number < plan.segments.size(); ++number)
    emitter.loop(plan.segments[number].repeats, [&](const Index &repeat) {
      epilogue->addSegment(panel, firstPosition, number, repeat,
                           sumSegment(panel, firstPosition, windows,
                                      plan.segments[number], repeat));
    });
}

void codegen::emitContraction(Value tensor, Operation *contraction,
                              Buffer destination, Evaluator &evaluator,
                              EpilogueFactory createEpilogue) {
  const Target &target = evaluator.getEmitter().getTarget();
  ContractionPlan plan = getPlan(contraction, target);
  if (plan.dot->sumsLimbs())
    return emitQuireContraction(tensor, contraction, plan, destination,
                                evaluator);
  ContractionEmitter(tensor, contraction, std::move(plan), destination,
                     evaluator, createEpilogue)
      .emit();
}

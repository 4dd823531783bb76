//===- Contraction.cpp - Convolutions and matrix products -----------------===//

#include "codegen/Contraction/Contraction.h"
#include "codegen/Contraction/PanelLoops.h"
#include "codegen/Contraction/RecordedPlan.h"
#include "codegen/Contraction/RegisterTile.h"
#include "codegen/Contraction/WinogradTiles.h"
#include "codegen/Loops/Blocks.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

namespace {
/// Some positions of a band.
struct Tile {
  Index firstPosition;
  Progress progress;
  SmallVector<TileRow> windows = {};
};

class ContractionEmitter {
public:
  ContractionEmitter(Value stored, Operation *op, ContractionPlan chosen,
                     Buffer destination, Evaluator &evaluator,
                     EpilogueFactory createEpilogue);

  void emit();

private:
  void emitPanel(const Panel &panel);
  void emitTiles(const Panel &panel);
  void emitTile(const Panel &panel, const Tile &tile);
  SmallVector<Lanes> sumSegment(const Panel &panel, const Tile &at,
                                size_t number, const Index &repeat);
  SmallVector<Lanes> loadInitialSums(const Panel &panel, size_t segment,
                                     const Index &repeat);

  Value stored;
  Operation *op;
  Emitter &emitter;
  KernelMemory &memory;
  ContractionPlan plan;
  const ContractionShape &shape;
  InputBand band;
  WeightPanel weights;
  std::unique_ptr<ContractionEpilogue> epilogue;
  std::optional<WinogradTiles> winograd;
};
} // namespace

ContractionEmitter::ContractionEmitter(Value stored, Operation *op,
                                       ContractionPlan chosen,
                                       Buffer destination, Evaluator &evaluator,
                                       EpilogueFactory createEpilogue)
    : stored(stored), op(op), emitter(evaluator.getEmitter()),
      memory(evaluator.getMemory()), plan(std::move(chosen)), shape(plan.shape),
      band(plan, op, evaluator), weights(plan, op, evaluator) {
  const TiledLayer layer{plan, op, stored, destination, band, evaluator};
  epilogue = createEpilogue(layer);
  if (plan.winograd != 0)
    winograd.emplace(layer, weights, *epilogue);
}

void ContractionEmitter::emit() {
  if (shape.axes.front().output % plan.bandRows == 0)
    memory.noteSinglePass(op);
  if (winograd)
    winograd->prepare();
  PanelLoops loops(emitter, memory.getPartition(stored), shape,
                   shape.axes.front().output, plan.bandRows, plan.panelWidth);
  loops.forEachBand([&](const Band &at) {
    if (!shape.isDepthwise)
      band.fill(at.batch, at.firstRow, at.group * shape.inputChannels,
                shape.inputChannels);
    if (winograd)
      winograd->transformBand();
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
  if (winograd)
    winograd->sumPanel(panel);
  else
    emitTiles(panel);
  epilogue->finishPanel(panel);
}

void ContractionEmitter::emitTiles(const Panel &panel) {
  const int64_t positions = plan.getBandPositions();
  const int64_t run = plan.tilesEachRun() ? plan.getEvenRun() : positions;
  emitter.loop(positions / run, [&](const Index &number) {
    forEachBlock(emitter, run, plan.tileRows, [&](const Index &first) {
      Tile tile{number * run + first,
                Progress{number, positions / run}.refine(
                    countBlocks(emitter, first, run, plan.tileRows))};
      for (int64_t row : llvm::seq(plan.tileRows))
        tile.windows.push_back({band.getWindow(tile.firstPosition + row)});
      emitTile(panel, tile);
    });
  });
}

/// As [window][register], or none for zeros.
SmallVector<Lanes> ContractionEmitter::loadInitialSums(const Panel &panel,
                                                       size_t segment,
                                                       const Index &repeat) {
  SmallVector<Lanes> row;
  for (int64_t column = 0; column < panel.width; column += plan.tileLanes)
    if (std::optional<Lanes> initial = weights.loadInitialSums(
            panel, segment, repeat,
            emitter.getLaneNumber(plan.tileLanes) + column))
      row.push_back(*initial);
  SmallVector<Lanes> sums;
  for (int64_t copies = plan.tileRows; copies > 0; --copies)
    llvm::append_range(sums, row);
  return sums;
}

/// Returns the sums, as [window][register].
SmallVector<Lanes> ContractionEmitter::sumSegment(const Panel &panel,
                                                  const Tile &at, size_t number,
                                                  const Index &repeat) {
  const Segment &segment = plan.segments[number];
  RegisterTile tile(emitter,
                    {*plan.dot, panel.width, plan.tileLanes, shape.isDepthwise},
                    at.windows, loadInitialSums(panel, number, repeat));
  nn::Shape runs = shape.getWindow();
  runs.back() /= segment.tapsPerRun;
  // A loop that decodes weights is long already, and gains nothing by
  // unrolling.
  const bool isUnrolled =
      !plan.readsWeightsInPlace() || !plan.weights->posit || plan.packsCounts();
  auto emitRun = [&](At run) {
    Index start = band.getTapOffset(run) + repeat * segment.channels +
                  segment.firstChannel;
    Index firstStep = linearize(run, runs) * segment.stepsPerRun +
                      repeat * segment.stepsPerRepeat + segment.firstStep;
    auto loadWeights = [&](const Index &step) {
      weights.prefetchNextPanel(
          panel, at.progress.refine({firstStep + step, plan.steps}));
      return weights.loadColumns(panel, firstStep + step);
    };
    tile.addLoopOfSteps(start, segment.stepsPerRun, loadWeights, isUnrolled);
  };
  auto emitTapRow = [&](At outer) {
    auto emitAt = [&](const Index &last) {
      Indices run(outer);
      run.push_back(last);
      emitRun(run);
    };
    if (segment.stepsPerRun > 1)
      return emitter.loop(runs.back(), emitAt);
    const int64_t factor =
        isUnrolled ? chooseUnrolling(emitter.getIsa(), runs.back()) : 1;
    emitter.loop(runs.back() / factor, [&](const Index &pass) {
      for (int64_t step : llvm::seq(factor))
        emitAt(pass * factor + step);
    });
  };
  emitter.loops(ArrayRef(runs).drop_back(), [&](At outer) {
    if (outer.empty())
      return emitTapRow(outer);
    band.unlessPadding(panel.firstRow, at.firstPosition, outer.front(),
                       [&] { emitTapRow(outer); });
  });
  return tile.readSums();
}

void ContractionEmitter::emitTile(const Panel &panel, const Tile &tile) {
  epilogue->startTile(panel, tile.firstPosition);
  for (size_t number = 0; number < plan.segments.size(); ++number)
    emitter.loop(plan.segments[number].repeats, [&](const Index &repeat) {
      SmallVector<Lanes> sums = sumSegment(panel, tile, number, repeat);
      epilogue->addSegment(panel,
                           epilogue->locateTile(panel, tile.firstPosition),
                           number, repeat, sums);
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

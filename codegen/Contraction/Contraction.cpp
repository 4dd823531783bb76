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
                     Buffer destination, Evaluator &evaluator);

  void emit();

private:
  void emitBlock(const Panel &block);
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
                                       Buffer destination, Evaluator &evaluator)
    : stored(stored), op(op), emitter(evaluator.getEmitter()),
      memory(evaluator.getMemory()), plan(std::move(chosen)), shape(plan.shape),
      band(plan, op, evaluator), weights(plan, op, evaluator) {
  const TiledLayer layer{plan, op, stored, destination, band, evaluator};
  epilogue = plan.endsInIntegers ? createIntegerEpilogue(layer)
                                 : createFloatEpilogue(layer);
  if (plan.winograd != 0)
    winograd.emplace(layer, weights, *epilogue);
}

void ContractionEmitter::emit() {
  const Extent rows = shape.isPatched() ? Extent(shape.patchOutputs)
                                        : shape.axes.front().getOutput();
  const Index origin = epilogue->getFirstRow();
  const int64_t width = plan.getBlockWidth();
  if (!rows.isFixed() || rows.max() % plan.bandRows == 0)
    memory.noteSinglePass(op);
  if (winograd)
    winograd->prepare();
  PanelLoops loops(emitter, memory.getPartition(stored), shape, rows,
                   plan.bandRows, width);
  loops.forEachBand([&](Band at) {
    at.firstRow = at.firstRow + origin;
    if (!shape.isDepthwise)
      band.fill(at.batch, at.firstRow, at.rows, at.group * shape.inputChannels,
                emitter.getLength(shape.getInputChannels()));
    if (winograd)
      winograd->transformBand();
    auto emitColumns = [&](const Index &first, const Index &count) {
      loops.ifOwnsPanel(first, [&] {
        emitBlock({at.batch, at.firstRow,
                   at.group * shape.outputChannels + first, count.max(),
                   at.rows, count});
      });
    };
    const Index columns = emitter.getLength(shape.getOutputChannels());
    if (columns.isConstant())
      forEachBlockAndTail(emitter, columns.max(), width, emitColumns);
    else
      forEachBlockWithin(emitter, columns, width, emitColumns);
  });
  // Every thread runs this after its own stores, and all write the same.
  epilogue->finish();
}

void ContractionEmitter::emitBlock(const Panel &block) {
  if (shape.isDepthwise)
    band.fill(block.batch, block.firstRow, block.rows, block.firstChannel,
              block.width);
  auto sumPanel = [&](const Index &first, int64_t width) {
    Panel panel = block;
    panel.firstChannel = block.firstChannel + first;
    panel.firstSum = first;
    panel.width = width;
    weights.prepare(panel);
    if (winograd)
      winograd->sumPanel(panel);
    else
      emitTiles(panel);
  };
  forEachBlockAndTail(emitter, block.width, plan.panelWidth, sumPanel);
  epilogue->finishPanel(block);
}

void ContractionEmitter::emitTiles(const Panel &panel) {
  const int64_t positions = plan.getBandPositions();
  const bool splits = plan.tilesEachRun() && plan.getEvenRun() != positions;
  const size_t axis = splits ? shape.axes.size() - 1 : 0;
  band.forEachRun(
      panel.rows, axis, [&](const Index &start, const Index &count) {
        const int64_t run = count.max();
        forEachBlock(emitter, count, plan.tileRows, [&](const Index &first) {
          Tile tile{
              start + first,
              Progress{emitter.floorDiv(start, run), positions / run}.refine(
                  countBlocks(emitter, first, run, plan.tileRows))};
          // A short call has few tiles to spread the next panel's fetch over.
          if (shape.varies())
            tile.progress = {emitter.clamp(tile.progress.step, 0, 1), 2};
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
  const bool isStraight = isUnrolled && plan.weights &&
                          plan.steps <= emitter.getIsa().straightSteps;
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
    if (isStraight)
      return tile.addSteps(start, segment.stepsPerRun,
                           [&](int64_t step) { return loadWeights(step); });
    const Extent depth = shape.getInputChannels();
    tile.addLoopOfSteps(
        start, emitter.getLength(depth.isFixed() ? segment.stepsPerRun : depth),
        loadWeights, isUnrolled);
  };
  if (isStraight) {
    for (int64_t run : llvm::seq(llvm::product_of(runs)))
      emitRun(emitter.delinearize(run, runs));
    return tile.readSums();
  }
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
                              Buffer destination, Evaluator &evaluator) {
  const Target &target = evaluator.getEmitter().getTarget();
  ContractionPlan plan = getPlan(contraction, target);
  if (plan.dot->sumsLimbs())
    return emitQuireContraction(tensor, contraction, plan, destination,
                                evaluator);
  // A scalar FPU is slower at the end of a layer than the core's integers.
  plan.endsInIntegers =
      evaluator.getArithmetic().isBitExact() ||
      (target.isa->isScalar() && canEndInFixedPoint(plan, contraction, tensor));
  auto emit = [&] {
    ContractionEmitter(tensor, contraction, plan, destination, evaluator)
        .emit();
  };
  const Extent positions = multiplyAll(plan.shape.getOutputExtents());
  if (positions.isFixed() || positions.min() > 1 || !plan.weights ||
      !isa<nn::MatMulOp>(contraction) || plan.dot->takesWords() ||
      !target.hasOs)
    return emit();

  // One row reads the same panels as many, and decodes them in registers.
  Emitter &emitter = evaluator.getEmitter();
  emitter.ifElse(emitter.materialize(emitter.getLength(positions)) > 1, emit,
                 [&] {
                   plan.bandRows = plan.tileRows = 1;
                   emit();
                 });
}

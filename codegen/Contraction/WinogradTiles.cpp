//===- WinogradTiles.cpp - Sums a band with Winograd tiles ----------------===//

#include "codegen/Contraction/WinogradTiles.h"
#include "codegen/Contraction/RegisterTile.h"
#include "codegen/Loops/Blocks.h"
#include "codegen/Loops/VectorLoops.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// Rows that lie a power of two apart would compete for one set of the cache.
static int64_t padToOddLines(int64_t halfWords) {
  constexpr int64_t line = 32;
  return (llvm::divideCeilSigned(halfWords, line) | 1) * line;
}

WinogradTiles::WinogradTiles(const TiledLayer &layer, WeightPanel &weights,
                             ContractionEpilogue &epilogue)
    : plan(layer.plan), winograd{plan.winograd}, band(layer.band),
      weights(weights), epilogue(epilogue),
      emitter(layer.evaluator.getEmitter()),
      tiles(winograd.countTiles(plan.shape, plan.bandRows)),
      points(winograd.countPoints()),
      keepsFilters(winograd.keepsFilters(plan, emitter.getIsa())) {
  KernelMemory &memory = layer.evaluator.getMemory();
  const int64_t channels = plan.shape.inputChannels;
  inputs = memory.allocateScratch(emitter.getI16Type(),
                                  tiles * padToOddLines(points * channels));
  filters = memory.allocateScratch(
      emitter.getI16Type(),
      (keepsFilters
           ? llvm::divideCeilSigned(plan.shape.outputChannels, plan.panelWidth)
           : 1) *
          points * padToOddLines(channels / plan.parts * plan.panelWidth));
  products = memory.allocateScratch(emitter.getI32Type(),
                                    tiles * points * plan.panelWidth);
  if (plan.parts > 1 || plan.segments.size() > 1)
    totals = memory.allocateScratch(emitter.getI32Type(),
                                    std::ssize(plan.segments) * tiles *
                                        winograd.size * winograd.size *
                                        plan.panelWidth);
}

/// Gives `body` each tile's number and its first position. The last of a row or
/// a column steps back.
void WinogradTiles::forEachTile(
    function_ref<void(const Index &, const Index &)> body) {
  const int64_t size = winograd.size;
  const int64_t width = plan.shape.axes.back().output;
  auto count = [&](const Index &first) {
    return emitter.floorDiv(first + (size - 1), size);
  };
  forEachBlock(emitter, plan.bandRows, size, [&](const Index &row) {
    forEachBlock(emitter, width, size, [&](const Index &column) {
      body(count(row) * llvm::divideCeilSigned(width, size) + count(column),
           row * width + column);
    });
  });
}

void WinogradTiles::forEachBlockOf(const Panel &panel,
                                   function_ref<void(const Block &)> body) {
  forEachTile([&](const Index &tile, const Index &position) {
    emitter.loop(plan.countRegisters(panel.width), [&](const Index &number) {
      body({tile, position,
            number * plan.tileLanes + emitter.getLaneNumber(plan.tileLanes)});
    });
  });
}

void WinogradTiles::transformBand() {
  const int64_t channels = plan.shape.inputChannels;
  const int64_t span = winograd.getSpan();
  forEachTile([&](const Index &tile, const Index &position) {
    Buffer window = band.getWindow(position);
    Buffer result =
        emitter.advance(inputs, tile * padToOddLines(points * channels));
    auto transform = [&](At at) {
      SmallVector<Lanes> square;
      for (int64_t point : llvm::seq(points))
        square.push_back(emitter.load(
            window, band.getTapOffset({point / span, point % span}) + at[0]));
      for (auto [point, value] :
           llvm::zip(llvm::seq(points), winograd.transformInputs(square)))
        emitter.store(value, result, at[0] + (point * channels));
    };
    forEachVector(emitter, channels, 2 * emitter.getIsa().getFloatLanes(),
                  transform);
  });
}

Buffer WinogradTiles::locateFilters(const Panel &panel) {
  if (!keepsFilters)
    return filters;
  return emitter.advance(
      filters,
      emitter.floorDiv(panel.firstChannel, plan.panelWidth) *
          (points * padToOddLines(plan.shape.inputChannels * plan.panelWidth)));
}

void WinogradTiles::prepare() {
  if (keepsFilters)
    forEachBlockAndTail(emitter, plan.shape.outputChannels, plan.panelWidth,
                        [&](const Index &first, int64_t width) {
                          transformFilters({{}, 0, first, width},
                                           plan.segments.front(), 0);
                        });
}

void WinogradTiles::transformFilters(const Panel &panel, const Segment &segment,
                                     const Index &part) {
  const int64_t depth = plan.getDepth();
  const int64_t channels = segment.channels / plan.parts;
  const int64_t matrix = channels * panel.width;
  Buffer result = locateFilters(panel);
  auto transform = [&](At at) {
    Index first =
        part * matrix + (segment.firstStep * depth * panel.width) + at[0];
    SmallVector<Lanes> taps;
    for (int64_t tap : llvm::seq(plan.shape.getTaps()))
      taps.push_back(
          weights.loadConstants(panel, first + (tap * plan.parts * matrix)));
    for (auto [point, value] :
         llvm::zip(llvm::seq(points), winograd.transformWeights(taps)))
      emitter.store(value, result, at[0] + (point * padToOddLines(matrix)));
  };
  forEachVector(emitter, matrix, emitter.getIsa().getByteLanes(), transform);
}

void WinogradTiles::multiply(const Panel &panel, const Segment &segment,
                             const Index &part) {
  if (!keepsFilters)
    transformFilters(panel, segment, part);
  const int64_t channels = segment.channels / plan.parts;
  const int64_t inputStride = padToOddLines(points * plan.shape.inputChannels);
  const int64_t registers = plan.countRegisters(panel.width);
  const int64_t steps = channels / plan.getDepth();
  auto multiplyRows = [&](const Index &point, const Index &firstTile) {
    Buffer left = emitter.advance(
        inputs, firstTile * inputStride + point * plan.shape.inputChannels +
                    part * channels + segment.firstChannel);
    SmallVector<TileRow> rows;
    for (int64_t row : llvm::seq(plan.tileRows))
      rows.push_back({left, row * inputStride});
    RegisterTile tile(emitter, {*plan.dot, panel.width, plan.tileLanes}, rows);
    Buffer right = emitter.advance(
        locateFilters(panel), point * padToOddLines(channels * panel.width));
    const Progress progress =
        Progress{part, plan.parts}
            .refine({point, points})
            .refine(countBlocks(emitter, firstTile, tiles, plan.tileRows));
    if (!keepsFilters)
      weights.prefetchNextPanel(panel, progress);
    tile.addLoopOfSteps(0, steps, [&](const Index &step) {
      return loadColumns(emitter, plan, right, step, panel.width);
    });
    Buffer result = emitter.advance(products, (firstTile * points + point) *
                                                  plan.panelWidth);
    for (auto [i, sum] :
         llvm::zip(llvm::seq(plan.tileRows * registers), tile.readSums()))
      emitter.store(sum, result,
                    emitter.getLaneNumber(plan.tileLanes) +
                        (i / registers * points * plan.panelWidth) +
                        (i % registers * plan.tileLanes));
  };
  emitter.loop(points, [&](const Index &point) {
    forEachBlock(emitter, tiles, plan.tileRows,
                 [&](const Index &first) { multiplyRows(point, first); });
  });
}

SmallVector<Lanes> WinogradTiles::loadSums(const Block &block) {
  SmallVector<Lanes> square;
  for (int64_t point : llvm::seq(points))
    square.push_back(
        emitter.load(products, (block.tile * points + point) * plan.panelWidth +
                                   block.column));
  return winograd.transformSums(square);
}

Indices WinogradTiles::locateTotals(const Block &block, size_t segment) const {
  const int64_t outputs = winograd.size * winograd.size;
  Index first =
      (block.tile + (static_cast<int64_t>(segment) * tiles)) * outputs;
  Indices offsets;
  for (int64_t output : llvm::seq(outputs))
    offsets.push_back((first + output) * plan.panelWidth + block.column);
  return offsets;
}

void WinogradTiles::finishBlock(const Panel &panel, const Block &block,
                                size_t segment, MutableArrayRef<Lanes> sums) {
  const std::optional<Lanes> initial =
      weights.loadInitialSums(panel, segment, 0, block.column);
  Indices offsets;
  for (auto [output, sum] : llvm::zip(llvm::seq(std::ssize(sums)), sums)) {
    if (initial)
      sum = sum + *initial;
    Index position = block.firstPosition + (output % winograd.size) +
                     (output / winograd.size * plan.shape.axes.back().output);
    offsets.push_back(position * plan.panelWidth + block.column);
  }
  epilogue.addSegment(panel, offsets, segment, 0, sums);
}

void WinogradTiles::sumPanel(const Panel &panel) {
  if (!totals.pointer) {
    multiply(panel, plan.segments.front(), 0);
    return forEachBlockOf(panel, [&](const Block &block) {
      SmallVector<Lanes> sums = loadSums(block);
      finishBlock(panel, block, 0, sums);
    });
  }
  // Tiles overlap, so each must give the epilogue all of its segments at once.
  fill(emitter, totals, 0,
       std::ssize(plan.segments) * tiles * winograd.size * winograd.size *
           plan.panelWidth,
       plan.tileLanes);
  for (size_t segment : llvm::seq(plan.segments.size()))
    emitter.loop(plan.parts, [&](const Index &part) {
      multiply(panel, plan.segments[segment], part);
      forEachBlockOf(panel, [&](const Block &block) {
        for (auto [sum, offset] :
             llvm::zip(loadSums(block), locateTotals(block, segment)))
          emitter.store(sum + emitter.load(totals, offset), totals, offset);
      });
    });
  forEachBlockOf(panel, [&](const Block &block) {
    for (size_t segment : llvm::seq(plan.segments.size())) {
      SmallVector<Lanes> sums;
      for (const Index &offset : locateTotals(block, segment))
        sums.push_back(emitter.load(totals, offset));
      finishBlock(panel, block, segment, sums);
    }
  });
}

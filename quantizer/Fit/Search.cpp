//===- Search.cpp - Finds the encoding of least squared error -------------===//

#include "quantizer/Fit/Search.h"

#include "dialect/NN/IR/Constants.h"
#include "dialect/Posit/IR/Counts.h"

using namespace pq;
using namespace pq::quantizer;

std::vector<Grid> quantizer::listPositGrids(unsigned width,
                                            std::optional<unsigned> es,
                                            Rounding rounding, bool flush) {
  std::vector<Grid> grids;
  for (PositFormat format{width, 0, rounding}; !format.whyInvalid();
       ++format.es)
    if (format.es == es.value_or(format.es))
      grids.emplace_back(format, flush);
  return grids;
}

std::optional<double> Energy::getSqnr() const {
  if (signal <= 0 || noise <= 0)
    return std::nullopt;
  return std::round(100 * std::log10(signal / noise)) / 10;
}

// The bits of a bf16 number the scales in order, almost logarithmically.

static int toScaleIndex(double value) {
  // The margin keeps each scale that is tried, and its reciprocal, normal.
  auto scale = static_cast<float>(std::clamp(value, 0x1p-120, 0x1p120));
  return std::bit_cast<int32_t>(scale) >> nn::droppedScaleBits;
}

static float toScale(int index) {
  return std::bit_cast<float>(index << nn::droppedScaleBits);
}

float quantizer::moveScale(float scale, int steps) {
  return toScale(toScaleIndex(scale) + steps);
}

ScaleFit
quantizer::searchScale(ScaleKind kind, double rms, double peak, int stride,
                       llvm::function_ref<double(float scale)> getNoise) {
  if (kind == ScaleKind::None)
    return {1, getNoise(1)};
  ScaleFit best;
  auto tryScales = [&](int first, int last, int step) {
    for (int index = first; index <= last; index += step) {
      float scale = toScale(index);
      double noise = getNoise(scale) * scale * scale;
      if (noise < best.noise)
        best = {scale, noise};
    }
  };
  int first = toScaleIndex(rms / 2);
  if (kind == ScaleKind::PowerOfTwo) {
    first -= first % scalesPerOctave;
    stride = scalesPerOctave;
  }
  tryScales(first, toScaleIndex(peak * 2), scalesPerOctave);
  int centre = toScaleIndex(best.scale);
  tryScales(centre - scalesPerOctave, centre + scalesPerOctave, stride);
  return best;
}

const Grid &
quantizer::chooseGrid(const SearchSpace &space,
                      llvm::function_ref<double(const Grid &)> getNoise) {
  const Grid *best = &space.grids.front();
  if (space.grids.size() == 1)
    return *best;
  double least = std::numeric_limits<double>::infinity();
  for (const Grid &grid : space.grids) {
    bool isFast = grid.getPosit() && posit::countsFitInt16(*grid.getPosit());
    double noise = getNoise(grid) / (isFast ? space.fastAllowance : 1);
    if (noise < least) {
      least = noise;
      best = &grid;
    }
  }
  return *best;
}

Encoding quantizer::getWideEncoding(const SearchSpace &space) {
  constexpr size_t standardEs = 2;
  return {space.grids[std::min(standardEs, space.grids.size() - 1)]};
}

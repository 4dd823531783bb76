//===- FitActivation.cpp - Fits an encoding to a histogram ----------------===//

#include "quantizer/Fit/FitActivation.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

using Bin = Histogram::Bin;

/// An offset costs small values their relative precision, so it must cut the
/// noise by this factor, 0.2 dB, and wide formats do without.
static constexpr double offsetMinGain = 1.05;
static constexpr unsigned offsetMaxWidth = 15;

/// A root mean square of this many medians shows a long tail.
static constexpr double longTailRatio = 8;

static constexpr int scaleStride = scalesPerOctave / 8;

static double sumSquares(ArrayRef<Bin> bins) {
  double sum = 0;
  for (const Bin &bin : bins)
    sum += bin.count * bin.centre * bin.centre;
  return sum;
}

/// In units of the scale.
static double predictNoise(ArrayRef<Bin> bins, const Grid &grid, float offset,
                           double scale) {
  double noise = 0;
  for (const Bin &bin : bins)
    noise += bin.count * grid.predictSquaredError((bin.centre / scale) - offset,
                                                  bin.width / scale);
  return noise;
}

static Energy predictEnergy(ArrayRef<Bin> bins, const Encoding &encoding) {
  double scale = encoding.scales.front();
  return {sumSquares(bins),
          predictNoise(bins, encoding.grid, encoding.offset, scale) * scale *
              scale};
}

/// Adds one imagined value, up to `share` of `extreme` beyond it, for what
/// calibration never saw. It weighs most where there were few samples.
static void addHeadroom(std::vector<Bin> &bins, double extreme, double share) {
  constexpr int parts = 4;
  if (extreme == 0)
    return;
  double width = share * extreme / parts;
  for (int part = 0; part < parts; ++part)
    bins.push_back(
        {extreme + ((part + 0.5) * width), std::abs(width), 1.0 / parts});
}

/// They lie on the grid, so that real zero stays exact. A uniform grid gains
/// all that its range is shifted by, so it is given finer steps.
static std::vector<float> listOffsets(const Grid &grid) {
  std::vector<float> offsets = {0.5, 1, 1.5, 2, 3, 4};
  if (!grid.getPosit()) {
    offsets.clear();
    for (int eighths = 1; eighths <= 16; ++eighths)
      offsets.push_back(static_cast<float>(eighths) / 8);
  }
  for (float &offset : offsets)
    offset = grid.round(offset);
  offsets.erase(llvm::unique(offsets), offsets.end());
  return offsets;
}

/// Fills in the errors that an encoding should give the values `seen`.
static Fit predictFit(Encoding encoding, std::vector<Bin> seen, double rms) {
  Fit fit{std::move(encoding)};
  fit.all = predictEnergy(seen, fit.encoding);
  erase_if(seen, [&](const Bin &bin) {
    return std::abs(bin.centre) > outlierRatio * rms;
  });
  fit.bulk = predictEnergy(seen, fit.encoding);
  return fit;
}

static double countValues(ArrayRef<Bin> bins) {
  return sum_of(map_range(bins, [](const Bin &bin) { return bin.count; }));
}

Fit quantizer::fitWideActivation(const Histogram &histogram,
                                 const SearchSpace &space, bool needsRange) {
  Encoding encoding = getWideEncoding(space);
  std::vector<Bin> seen = histogram.getBins();
  if (seen.empty())
    return {encoding};
  const double count = countValues(seen);
  const double rms = std::sqrt(sumSquares(seen) / count);
  std::ranges::sort(seen, {},
                    [](const Bin &bin) { return std::abs(bin.centre); });
  double below = 0;
  const double median = std::abs(find_if(seen, [&](const Bin &bin) {
                                   return (below += bin.count) >= count / 2;
                                 })->centre);
  if (!needsRange && rms < longTailRatio * median && space.grids.size() > 1)
    encoding.grid = space.grids[1];
  if (space.scales != ScaleKind::None) {
    const double nearest =
        std::min(std::max(1.0, std::sqrt(median * rms)), rms);
    encoding.scales = {std::ldexp(
        1.0F, std::clamp<int>(std::lround(std::log2(nearest)), -120, 120))};
  }
  return predictFit(std::move(encoding), std::move(seen), rms);
}

Fit quantizer::fitActivation(const Histogram &histogram,
                             const SearchSpace &space) {
  std::vector<Bin> seen = histogram.getBins();
  if (seen.empty())
    return {getWideEncoding(space)};

  double sum = 0;
  for (const Bin &bin : seen)
    sum += bin.count * bin.centre;
  double signal = sumSquares(seen);
  double rms = std::sqrt(signal / countValues(seen));
  double peak = std::max(-histogram.getMin(), histogram.getMax());
  std::vector<Bin> bins = seen;
  // A posit's taper makes room cheap. As much would cost int8 most of a bit.
  const Grid &first = space.grids.front();
  const double headroom = first.getPosit() && !first.getWindow() ? 1 : 0.125;
  addHeadroom(bins, histogram.getMin(), headroom);
  addHeadroom(bins, histogram.getMax(), headroom);

  auto fitScale = [&](Grid grid, float offset) {
    // With no negative values to hold, a window starts at real zero.
    if (grid.getWindow() && histogram.getMin() >= 0)
      grid = {*grid.getPosit(), grid.flushes(),
              posit::Window::ofSpan(*grid.getPosit(), grid.getSpan(), -offset)};
    ScaleFit best =
        searchScale(space.scales, rms, peak, scaleStride, [&](float scale) {
          return predictNoise(bins, grid, offset, scale);
        });
    return Fit{{.grid = grid, .scales = {best.scale}, .offset = offset},
               {signal, best.noise}};
  };
  auto fitOffset = [&](const Grid &grid) {
    Fit best = fitScale(grid, 0);
    if (!space.allowsOffset || grid.getWidth() > offsetMaxWidth)
      return best;
    double least = best.all.noise / offsetMinGain;
    for (float offset : listOffsets(grid)) {
      Fit fit = fitScale(grid, sum < 0 ? -offset : offset);
      if (fit.all.noise < least) {
        least = fit.all.noise;
        best = std::move(fit);
      }
    }
    return best;
  };

  Fit fit = fitOffset(chooseGrid(
      space, [&](const Grid &grid) { return fitOffset(grid).all.noise; }));
  return predictFit(std::move(fit.encoding), std::move(seen), rms);
}

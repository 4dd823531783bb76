//===- FitActivation.cpp - Fits an assignment to a histogram --------------===//

#include "quantizer/FitActivation.h"
#include "quantizer/RoundingError.h"

#include <array>
#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

using Bin = Histogram::Bin;

/// An offset costs small values their relative precision, so it must cut the
/// noise by this factor, 0.2 dB, and wide formats do without.
static constexpr double offsetMinGain = 1.05;
static constexpr unsigned offsetMaxWidth = 15;
static constexpr std::array<float, 4> offsets = {0.5F, 1.0F, 1.5F, 2.0F};

static constexpr int scaleStride = scalesPerOctave / 8;

static double sumSquares(ArrayRef<Bin> bins) {
  double sum = 0;
  for (const Bin &bin : bins)
    sum += bin.count * bin.centre * bin.centre;
  return sum;
}

/// In units of the scale.
static double predictNoise(ArrayRef<Bin> bins, const Assignment &assignment,
                           double scale) {
  double noise = 0;
  for (const Bin &bin : bins)
    noise += bin.count *
             predictSquaredError(assignment.format, assignment.flush,
                                 (bin.centre / scale) - assignment.offset,
                                 bin.width / scale);
  return noise;
}

static Energy predictEnergy(ArrayRef<Bin> bins, const Assignment &assignment) {
  double scale = assignment.scales.front();
  return {sumSquares(bins),
          predictNoise(bins, assignment, scale) * scale * scale};
}

/// Adds one imagined value, spread from `extreme` to its double, for what
/// calibration never saw. It weighs most where there were few samples.
static void addHeadroom(std::vector<Bin> &bins, double extreme) {
  constexpr int parts = 4;
  if (extreme == 0)
    return;
  double width = extreme / parts;
  for (int part = 0; part < parts; ++part)
    bins.push_back(
        {extreme + ((part + 0.5) * width), std::abs(width), 1.0 / parts});
}

Fit quantizer::fitActivation(const Histogram &histogram,
                             const SearchSpace &space, bool allowOffset) {
  std::vector<Bin> seen = histogram.getBins();
  if (seen.empty())
    return {getWideAssignment(space)};

  double count = 0;
  double sum = 0;
  for (const Bin &bin : seen) {
    count += bin.count;
    sum += bin.count * bin.centre;
  }
  double signal = sumSquares(seen);
  double rms = std::sqrt(signal / count);
  double peak = std::max(-histogram.getMin(), histogram.getMax());
  std::vector<Bin> bins = seen;
  addHeadroom(bins, histogram.getMin());
  addHeadroom(bins, histogram.getMax());

  auto fitScale = [&](PositFormat format, float offset) {
    Assignment assignment{
        .format = format, .offset = offset, .flush = space.flush};
    ScaleFit best = searchScale(rms, peak, scaleStride, [&](float scale) {
      return predictNoise(bins, assignment, scale);
    });
    assignment.scales = {best.scale};
    return Fit{assignment, {signal, best.noise}};
  };
  auto fitOffset = [&](PositFormat format) {
    Fit best = fitScale(format, 0);
    if (!allowOffset || format.width > offsetMaxWidth)
      return best;
    double least = best.all.noise / offsetMinGain;
    for (float offset : offsets) {
      if (!isValidOffset(format, offset))
        continue;
      Fit fit = fitScale(format, sum < 0 ? -offset : offset);
      if (fit.all.noise < least) {
        least = fit.all.noise;
        best = std::move(fit);
      }
    }
    return best;
  };

  Fit fit = fitOffset(chooseFormat(
      space, [&](PositFormat format) { return fitOffset(format).all.noise; }));
  fit.all = predictEnergy(seen, fit.assignment);
  erase_if(seen, [&](const Bin &bin) {
    return std::abs(bin.centre) > outlierRatio * rms;
  });
  fit.bulk = predictEnergy(seen, fit.assignment);
  return fit;
}

//===- Centring.cpp - Shifts that gather channels at an offset ------------===//
//
// In a format of constant relative precision, such as posit<8,2> or FP8, a
// value's error grows with its distance from the offset. A shift scales the
// offset for its channel, and costs weights of such a format nothing.
//
//===----------------------------------------------------------------------===//

#include "quantizer/Measure/Centring.h"

#include "quantizer/Plan/Assignment.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;
using namespace pq::quantizer;

/// How far a shift may move, and what the square of a move adds to a channel's
/// noise. Such a format keeps its precision over a few octaves only.
static constexpr int maxMove = 3;
static constexpr double moveCost = 0.02;

/// The centres that are tried, around the tensor's root mean square.
static constexpr int stepsPerOctave = 8;
static constexpr int octaves = 2;

namespace {
struct Centring {
  double noise = 0;
  std::vector<int> shifts;
};
} // namespace

static Centring gatherAt(double centre, const ChannelSizes &seen,
                         ArrayRef<double> gains, ArrayRef<int> shifts) {
  Centring centring;
  for (auto [channel, gain, shift] : enumerate(gains, shifts)) {
    int best = shift;
    double least = seen.getMeanSquareAbout(channel, std::ldexp(centre, shift));
    for (int tried = std::max(shift - maxMove, -maxShift);
         tried <= std::min(shift + maxMove, maxShift); ++tried) {
      const double noise =
          seen.getMeanSquareAbout(channel, std::ldexp(centre, tried)) *
          (1 + (moveCost * (tried - shift) * (tried - shift)));
      if (noise < least) {
        least = noise;
        best = tried;
      }
    }
    centring.noise += gain * least;
    centring.shifts.push_back(best);
  }
  return centring;
}

void pq::quantizer::centreChannels(const ChannelSizes &seen,
                                   ArrayRef<double> gains,
                                   MutableArrayRef<int> shifts) {
  double squares = 0;
  double weights = 0;
  for (auto [channel, gain, shift] : enumerate(gains, shifts)) {
    squares += gain * seen.getMeanSquare(channel);
    weights += std::ldexp(gain, 2 * shift);
  }
  Centring best = gatherAt(0, seen, gains, shifts);
  for (const double sign : {1, -1})
    for (int step = -octaves * stepsPerOctave; step <= octaves * stepsPerOctave;
         ++step) {
      Centring tried = gatherAt(sign * std::sqrt(squares / weights) *
                                    std::exp2(1.0 * step / stepsPerOctave),
                                seen, gains, shifts);
      if (tried.noise < best.noise)
        best = std::move(tried);
    }
  copy(best.shifts, shifts.begin());
}

//===- Fidelity.h - An output's error, as its user feels it ---------------===//
//
// The SQNR of a whole output can mislead: a large mean, a constant grid or one
// large column hides the error of the rest. This measure does not, and the
// choice of widths, the advice and the verdict all use it.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_QUANTIZER_MEASURE_FIDELITY_H
#define PQ_QUANTIZER_MEASURE_FIDELITY_H

#include "quantizer/Analysis/OutputRole.h"

#include "llvm/ADT/ArrayRef.h"

#include <cmath>
#include <optional>
#include <vector>

namespace pq::quantizer {

/// The SQNR of noise that is this share of its signal.
inline double toDecibels(double noise) { return -10 * std::log10(noise); }

/// Each figure is absent if the output has no values of its kind.
struct Fidelity {
  /// Of the worst group of channels that share a scale.
  struct Quantities {
    double decibels = 0;
    /// If not, the samples show no variation, and the dB is of the whole size.
    bool isAboutMean = true;
    /// The axis, and the group's first channel; or -1 for the whole output.
    int64_t axis = -1;
    int64_t index = -1;
  };

  /// Of probabilities that mostly lie near 0 or 1.
  struct Decisions {
    /// The margins of FP32's decisions that changed, as a share of all margins.
    /// A near tie that falls the other way counts for next to nothing.
    double changed = 0;
    /// Of all the probabilities together, about their means.
    double decibels = 0;
  };

  std::optional<Quantities> quantities;
  std::optional<Decisions> decisions;
  /// The share of an integer or boolean output that is equal.
  std::optional<double> equal;
  /// A language model's mean KL divergence, in nats.
  std::optional<double> divergence;
  /// All of these as one steady ratio of noise to signal, for a search.
  double noise = 0;
  /// Whether FP32's values differ between samples.
  bool varies = false;
  /// The same noise as a share of the whole output, with its mean.
  double plainNoise = 0;
};

/// How FP32's values of one output vary, from sample to sample.
class OutputSpread {
public:
  OutputSpread(llvm::ArrayRef<int64_t> shape, OutputRole role, bool isFloat);

  /// The length of the last axis that is longer than 1.
  int64_t getRowLength() const { return axes.back().size; }

  /// Adds whole rows from element `first` on. A sample starts at each multiple
  /// of the shape's size.
  void add(int64_t first, llvm::ArrayRef<double> reference);

private:
  friend class OutputNoise;
  friend class FidelityJudge;

  struct Channel {
    double squares = 0;
    /// About each element's mean over the samples.
    double deviations = 0;
    double zeros = 0;
    /// The values outside [0, 1], and the others' distance from either end.
    double improper = 0;
    double doubt = 0;

    void operator+=(const Channel &other);
  };

  struct Axis {
    int64_t position;
    int64_t size;
    int64_t stride;
    std::vector<Channel> channels;
  };

  int64_t countStarts(int64_t first, llvm::ArrayRef<double> block) const;

  OutputRole role;
  bool isFloat;
  int64_t elements;
  std::vector<Axis> axes;
  std::vector<double> means;
  int64_t samples = 0;
  bool varies = false;
};

/// The errors of one build in one output. Its size is that of the channels, so
/// that many builds can share a spread.
class OutputNoise {
public:
  explicit OutputNoise(const OutputSpread &spread);

  /// As OutputSpread::add. The samples need not be those of the spread.
  void add(const OutputSpread &spread, int64_t first,
           llvm::ArrayRef<double> reference, llvm::ArrayRef<double> values);

  /// Adds errors of the same samples, which are independent of these.
  void addIndependent(const OutputNoise &other);

  Fidelity judge(const OutputSpread &spread) const;

private:
  friend class FidelityJudge;

  struct Channel {
    double noise = 0;
    /// Of the decisions at 0.5: those that are yes, and those that changed.
    double margins = 0;
    double changedMargins = 0;

    void operator+=(const Channel &other);
  };

  void addDistribution(llvm::ArrayRef<double> reference,
                       llvm::ArrayRef<double> values);
  void addLogits(llvm::ArrayRef<double> reference,
                 llvm::ArrayRef<double> values);

  /// For each axis of the spread.
  std::vector<std::vector<Channel>> axes;
  int64_t samples = 0;
  int64_t unequal = 0;
  /// Sums over rows of scores.
  int64_t rows = 0;
  Channel choices;
  double logitVariance = 0;
  double logitNoise = 0;
  double divergence = 0;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_FIDELITY_H

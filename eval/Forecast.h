//===- Forecast.h - What a library should do on unseen samples ------------===//

#ifndef PQ_EVAL_FORECAST_H
#define PQ_EVAL_FORECAST_H

#include "llvm/ADT/ArrayRef.h"

#include <optional>
#include <vector>

namespace pq::eval {

/// Bounds an output's dB from below, by how much it varies between samples.
class DecibelForecast {
public:
  /// Adds one sample.
  void add(llvm::ArrayRef<double> reference, llvm::ArrayRef<double> values);

  double getDecibels() const;

private:
  double signal = 0;
  double noise = 0;
  double signalSquares = 0;
  double noiseSquares = 0;
  double products = 0;
};

/// How far FP32's choice of class is ahead of its nearest rivals, in logits.
class Margins {
public:
  /// Adds one sample. With a label, a change from one wrong class to another
  /// does not count. Past some thousands of samples, more are ignored.
  void add(llvm::ArrayRef<double> scores, std::optional<int64_t> label);

  /// The share of samples whose choice would change if normal noise of this
  /// variance were added to each margin. Unlike a count of those that did, it
  /// is steady over a few hundred samples.
  double predictFlips(double variance) const;

private:
  std::vector<std::vector<double>> samples;
};

/// The mean squared change of those margins.
class MarginNoise {
public:
  void add(llvm::ArrayRef<double> reference, llvm::ArrayRef<double> scores);

  double getVariance() const { return weight > 0 ? squares / weight : 0; }

private:
  double squares = 0;
  double weight = 0;
};

} // namespace pq::eval

#endif // PQ_EVAL_FORECAST_H

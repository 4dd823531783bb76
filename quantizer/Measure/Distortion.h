//===- Distortion.h - How far a run's outputs are from FP32 ---------------===//

#ifndef PQ_QUANTIZER_MEASURE_DISTORTION_H
#define PQ_QUANTIZER_MEASURE_DISTORTION_H

#include "quantizer/Measure/Fidelity.h"
#include "quantizer/Measure/Simulator.h"

namespace pq::quantizer {

/// How the FP32 network's outputs vary over some samples.
class Variation {
public:
  explicit Variation(const Inventory &inventory);

  void add(const Frame &reference);

private:
  friend class Distortion;

  mlir::ValueRange outputs;
  std::vector<OutputSpread> spreads;
};

/// Sums the error of a network's outputs over samples.
class Distortion {
public:
  explicit Distortion(const Variation &variation);

  void add(const Frame &reference, const Frame &trial);

  /// Counts a run that ended in a fault as wholly wrong.
  void addFault() { faulted = true; }

  /// Adds errors of the same samples, which are independent of these.
  void addIndependent(const Distortion &other);

  /// The noise as a share of the signal, summed over the outputs.
  double getNoiseRatio(double Fidelity::*measure = &Fidelity::noise) const;

private:
  const Variation &variation;
  std::vector<OutputNoise> noises;
  bool faulted = false;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_DISTORTION_H

//===- Distortion.h - How far a run's outputs are from FP32 ---------------===//

#ifndef PQ_QUANTIZER_MEASURE_DISTORTION_H
#define PQ_QUANTIZER_MEASURE_DISTORTION_H

#include "quantizer/Measure/Simulator.h"

namespace pq::quantizer {

/// Sums the error of a network's outputs over samples.
class Distortion {
public:
  explicit Distortion(mlir::func::FuncOp network);

  void add(const Frame &reference, const Frame &trial);

  /// Counts a run that ended in a fault as wholly wrong.
  void addFault() { faulted = true; }

  /// The noise as a share of the signal, summed over the outputs.
  double getNoiseRatio() const;

private:
  struct Output {
    mlir::Value value;
    /// Probabilities are compared as the logits of the likeliest classes, so
    /// that a few confident samples show the error too. 0 for other values.
    int64_t classes = 0;
    double signal = 0;
    double noise = 0;
  };

  static void addFloats(Output &output, llvm::ArrayRef<float> reference,
                        llvm::ArrayRef<float> trial);
  static void addProbabilities(Output &output, llvm::ArrayRef<float> reference,
                               llvm::ArrayRef<float> trial);

  llvm::SmallVector<Output, 1> outputs;
  bool faulted = false;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_DISTORTION_H

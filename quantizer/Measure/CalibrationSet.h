//===- CalibrationSet.h - What the quantizer needs of its caller ----------===//

#ifndef PQ_QUANTIZER_MEASURE_CALIBRATIONSET_H
#define PQ_QUANTIZER_MEASURE_CALIBRATIONSET_H

#include "quantizer/Plan/Plan.h"

#include "mlir/IR/BuiltinOps.h"

#include <functional>

namespace pq::quantizer {

/// Dense and row-major, at the sizes of their call.
struct Inputs {
  llvm::ArrayRef<const void *> tensors;
  llvm::ArrayRef<int64_t> sizes;
};

/// Writes the outputs, and returns 0 or an nn::Fault. Several threads may call
/// it at once.
using Program = std::function<int(const Inputs &, llvm::ArrayRef<void *>)>;

/// Which of the calibration samples to take.
using SampleFilter = llvm::function_ref<bool(int64_t index)>;

/// The network's calibration samples, and a compiler for this machine.
class CalibrationSet {
public:
  virtual ~CalibrationSet() = default;

  virtual int64_t countSamples() const = 0;

  /// Calls `visit` with the inputs of each chosen sample, in order. Any state
  /// among them is the FP32 network's. A fault that it returns is an error.
  virtual llvm::Error
  forEachSample(SampleFilter filter,
                llvm::function_ref<int(const Inputs &)> visit) = 0;

  /// Compiles an FP32 network of kernels.
  virtual llvm::Expected<Program> compile(mlir::ModuleOp module) = 0;
};

/// Changes calibration samples, as other data might differ from them.
struct Probe {
  /// Multiplies the inputs' deviations from their means.
  double gain = 1;
  /// Moves those means, in standard deviations.
  double drift = 0;
};

/// Samples on which a default plan must be accurate.
struct Trial {
  CalibrationSet *samples;
  /// Whether a probe made them.
  bool isProbe = false;
};

/// Builds the real library of a plan, and says how accurate it is.
class Checker {
public:
  virtual ~Checker() = default;

  /// It is called when calibration is done, and always with the same probes.
  virtual llvm::Expected<std::vector<Trial>>
  listTrials(llvm::ArrayRef<Probe> probes) = 0;

  struct Result {
    /// The outputs' noise, as a share of their signal.
    double noise = 0;
    /// By the rule of the report's verdict.
    bool holds = true;
    /// That of the worst output, with no regard to its channels or its mean.
    double plainNoise = 0;
  };

  /// Whether an earlier plan is known to have lost accuracy.
  virtual bool followsFall() const = 0;

  virtual llvm::Expected<Result> check(const Plan &plan, size_t trial) = 0;
  /// The same for a simulation.
  virtual llvm::Expected<Result> check(Program program, size_t trial) = 0;
};

/// Builds the real library of a plan, and says how it stands to a budget.
class Judge {
public:
  struct Size {
    int64_t flashBytes;
    int64_t ramBytes;
  };

  struct Accuracy {
    /// What the worst output should reach on other data, at least.
    double decibels;
    /// The points of top-1 that other data should lose, at most.
    double foreseenDrop = 0;
    /// The points that these samples lost.
    double countedDrop = 0;
    /// The outputs' noise as Fidelity has it, which no mean can hide.
    double noise = 0;
  };

  virtual ~Judge() = default;

  virtual llvm::Expected<Size> measureSize(const Plan &plan) = 0;

  /// Runs the chosen calibration samples.
  virtual llvm::Expected<Accuracy> measureAccuracy(const Plan &plan,
                                                   SampleFilter filter) = 0;

  /// The figure that Budget::minMetric limits.
  virtual llvm::Expected<double> measureMetric(const Plan &plan) = 0;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_CALIBRATIONSET_H

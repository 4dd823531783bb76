//===- Runner.h - Runs calibration samples through the FP32 kernels -------===//

#ifndef PQ_QUANTIZER_RUNNER_H
#define PQ_QUANTIZER_RUNNER_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace pq::quantizer {

/// The compiled FP32 build of a network, with its calibration samples.
class Runner {
public:
  /// Sees, and may change, a kernel's dense, row-major result. `kernel` counts
  /// the network's nn.kernel ops in order.
  using Observer = llvm::function_ref<void(int kernel, void *result)>;

  virtual ~Runner() = default;

  /// Runs every sample, calling `observer` after each kernel. It may be called
  /// again.
  virtual llvm::Error run(Observer observer) = 0;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_RUNNER_H

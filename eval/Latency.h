//===- Latency.h - Times compiled models ----------------------------------===//

#ifndef PQ_EVAL_LATENCY_H
#define PQ_EVAL_LATENCY_H

#include "eval/Runner.h"

namespace pq::eval {

/// The time of one call.
struct Latency {
  int64_t runs = 0;
  double minMs = 0;
  double medianMs = 0;
  /// Nine calls in ten are at least this fast.
  double p90Ms = 0;

  static Latency summarize(std::vector<double> milliseconds);
};

/// Times each runner on one sample, for about `seconds` in all. They take
/// turns, so that other work on the machine slows them alike.
llvm::Expected<std::vector<Latency>>
measureLatency(llvm::ArrayRef<Runner *> runners, const Sample &sample,
               double seconds);

/// Times each of the runner's `kernels`, from one call of its observer to the
/// next.
llvm::Expected<std::vector<Latency>> measureKernels(Runner &runner,
                                                    const Sample &sample,
                                                    size_t kernels,
                                                    double seconds);

} // namespace pq::eval

#endif // PQ_EVAL_LATENCY_H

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

/// The tokens that a decoder takes in a second.
struct TokenRates {
  int64_t promptTokens = 0;
  double prompt = 0;
  /// One at a time, after the prompt. None if it fills the context.
  int64_t generatedTokens = 0;
  double generation = 0;
};

/// The sample's tokens are the prompt.
llvm::Expected<TokenRates>
measureTokenRates(Runner &decoder, const Sample &sample, double seconds);

} // namespace pq::eval

#endif // PQ_EVAL_LATENCY_H

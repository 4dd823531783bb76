//===- FoundSizes.h - Samples with the lengths that a model finds ---------===//

#ifndef PQ_EVAL_FOUNDSIZES_H
#define PQ_EVAL_FOUNDSIZES_H

#include "eval/Runner.h"

namespace pq::eval {

/// Runs a sample through the reference when it is first read, and from then on
/// gives it the sizes of that call.
std::unique_ptr<SampleSource>
withFoundSizes(std::unique_ptr<SampleSource> samples,
               std::function<llvm::Expected<Runner &>()> getReference);

} // namespace pq::eval

#endif // PQ_EVAL_FOUNDSIZES_H

//===- Subset.cpp - Some of the samples of a stream -----------------------===//

#include "eval/Data/Subset.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

Error Subset::forEach(function_ref<Error(const Sample &)> visit) {
  int64_t index = 0;
  int64_t taken = 0;
  Error error = source.forEach([&](const Sample &sample) -> Error {
    if (index++ != taken * span / count)
      return Error::success();
    if (Error error = visit(sample))
      return error;
    // Only an error stops a source, and the rest is not worth reading.
    return ++taken == count ? createStringError("done") : Error::success();
  });
  if (taken < count)
    return error;
  consumeError(std::move(error));
  return Error::success();
}

Expected<Sample> pq::eval::readFirstSample(SampleSource &source) {
  Sample first;
  if (Error error =
          Subset::takeFirst(source, 1).forEach([&](const Sample &own) {
            first = own;
            return Error::success();
          }))
    return error;
  return first;
}

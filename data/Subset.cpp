//===- Subset.cpp - Some of the samples of a stream -----------------------===//

#include "data/Subset.h"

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

namespace {
class Remainder final : public SampleSource {
public:
  Remainder(std::unique_ptr<SampleSource> source, std::set<int64_t> omitted)
      : source(std::move(source)), omitted(std::move(omitted)) {}

  int64_t size() const override { return source->size() - std::ssize(omitted); }

  Error forEach(function_ref<Error(const Sample &)> visit) override {
    int64_t index = 0;
    return source->forEach([&](const Sample &sample) {
      return omitted.contains(index++) ? Error::success() : visit(sample);
    });
  }

private:
  std::unique_ptr<SampleSource> source;
  std::set<int64_t> omitted;
};
} // namespace

std::unique_ptr<SampleSource>
eval::leaveOut(std::unique_ptr<SampleSource> source,
               std::set<int64_t> indices) {
  if (indices.empty())
    return source;
  return std::make_unique<Remainder>(std::move(source), std::move(indices));
}

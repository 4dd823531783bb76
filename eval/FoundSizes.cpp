//===- FoundSizes.cpp - Samples with the lengths that a model finds -------===//

#include "eval/FoundSizes.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

namespace {
class SizedSamples final : public SampleSource {
public:
  SizedSamples(std::unique_ptr<SampleSource> samples,
               std::function<Expected<Runner &>()> getReference)
      : samples(std::move(samples)), getReference(std::move(getReference)) {}

  int64_t size() const override { return samples->size(); }
  bool isSynthetic() const override { return samples->isSynthetic(); }

  Error forEach(function_ref<Error(const Sample &)> visit) override {
    size_t next = 0;
    return samples->forEach([&](Sample sample) -> Error {
      if (next == sizes.size()) {
        Expected<Runner &> reference = getReference();
        if (!reference)
          return reference.takeError();
        // Whoever runs it next says why a sample is rejected.
        const bool isRejected = errorToBool(reference->run(sample, 0));
        sizes.push_back(isRejected ? sample.sizes
                                   : reference->getSizes().vec());
      }
      sample.sizes = sizes[next++];
      return visit(sample);
    });
  }

private:
  std::unique_ptr<SampleSource> samples;
  std::function<Expected<Runner &>()> getReference;
  std::vector<std::vector<int64_t>> sizes;
};
} // namespace

std::unique_ptr<SampleSource>
eval::withFoundSizes(std::unique_ptr<SampleSource> samples,
                     std::function<Expected<Runner &>()> getReference) {
  return std::make_unique<SizedSamples>(std::move(samples),
                                        std::move(getReference));
}

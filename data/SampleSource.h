//===- SampleSource.h - A stream of samples for a model -------------------===//

#ifndef PQ_DATA_SAMPLESOURCE_H
#define PQ_DATA_SAMPLESOURCE_H

#include "llvm/Support/Error.h"

#include <optional>
#include <vector>

namespace pq::eval {

struct Sample {
  /// The dense, row-major bytes of each input, in the model's order and types.
  std::vector<std::vector<char>> inputs;
  std::optional<int64_t> label;
  /// In place of `label`, one for each position of a language model.
  std::vector<int64_t> targets = {};
  /// Those of the model's sizes that vary.
  std::vector<int64_t> sizes = {};
  /// Its file within a folder, if it has one of its own.
  std::string file = {};
};

class SampleSource {
public:
  virtual ~SampleSource() = default;

  virtual int64_t size() const = 0;
  virtual bool isSynthetic() const { return false; }

  /// Visits the samples in order, holding one at a time, until an error. It may
  /// be called again.
  virtual llvm::Error
  forEach(llvm::function_ref<llvm::Error(const Sample &)> visit) = 0;
};

} // namespace pq::eval

#endif // PQ_DATA_SAMPLESOURCE_H

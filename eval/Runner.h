//===- Runner.h - Feeds samples to a compiled model -----------------------===//

#ifndef PQ_EVAL_RUNNER_H
#define PQ_EVAL_RUNNER_H

#include "codegen/Library/Executable.h"
#include "dialect/NN/IR/TensorSpec.h"
#include "eval/Data/SampleSource.h"

namespace pq::eval {

/// A compiled model, with buffers for its outputs.
class Runner {
public:
  Runner(std::unique_ptr<codegen::Executable> executable, Signature signature);

  const Signature &getSignature() const { return signature; }

  /// A fault of the model is a SampleError that gives `index`.
  llvm::Error run(const Sample &sample, int64_t index,
                  codegen::Executable::Observer observer = nullptr);

  /// The bytes of each output of the last run.
  llvm::ArrayRef<std::vector<char>> getOutputs() const { return outputs; }

private:
  std::unique_ptr<codegen::Executable> executable;
  Signature signature;
  std::vector<std::vector<char>> outputs;
};

} // namespace pq::eval

#endif // PQ_EVAL_RUNNER_H

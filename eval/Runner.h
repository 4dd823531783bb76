//===- Runner.h - Feeds samples to a compiled model -----------------------===//

#ifndef PQ_EVAL_RUNNER_H
#define PQ_EVAL_RUNNER_H

#include "codegen/Program/StateLink.h"
#include "data/SampleSource.h"
#include "dialect/NN/IR/TensorSpec.h"
#include "execution/Host/Executable.h"
#include "quantizer/Analysis/OutputRole.h"

namespace pq::eval {

/// A compiled model, with buffers for its outputs.
class Runner {
public:
  Runner(std::unique_ptr<execution::Executable> executable, Signature signature,
         std::vector<codegen::StateLink> states = {},
         std::vector<quantizer::OutputRole> roles = {});

  const Signature &getSignature() const { return signature; }
  llvm::ArrayRef<codegen::StateLink> getStates() const { return states; }
  /// One for each output. Only a reference is given them.
  llvm::ArrayRef<quantizer::OutputRole> getRoles() const { return roles; }
  /// Takes the user's word that the outputs of a last layer are logits.
  void takeUnitsForLogits();

  execution::Executable &getExecutable() const { return *executable; }

  /// Sample 0 starts a sequence; a later one takes its state from the last run.
  /// A fault of the model is a SampleError that gives `index`.
  llvm::Error run(const Sample &sample, int64_t index,
                  execution::Executable::Observer observer = nullptr);

  /// Turns a status other than 0 into an error.
  static llvm::Error check(llvm::Expected<int> status);

  /// The bytes of each output of the last run.
  llvm::ArrayRef<std::vector<char>> getOutputs() const { return outputs; }

  /// Whether the last run's outputs are NaN because an input was not finite.
  bool hadNonFiniteInput() const { return wasNotFinite; }

private:
  std::unique_ptr<execution::Executable> executable;
  Signature signature;
  std::vector<codegen::StateLink> states;
  std::vector<quantizer::OutputRole> roles;
  std::vector<std::vector<char>> outputs;
  /// A copy of each state, since inputs and outputs must not overlap.
  std::vector<std::vector<char>> carried;
  bool wasNotFinite = false;
};

} // namespace pq::eval

#endif // PQ_EVAL_RUNNER_H

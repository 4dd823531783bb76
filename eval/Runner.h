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

  const Signature &getSignature() const { return judged ? *judged : signature; }
  llvm::ArrayRef<codegen::StateLink> getStates() const { return states; }
  /// One for each output. Only a reference is given them.
  llvm::ArrayRef<quantizer::OutputRole> getRoles() const { return roles; }
  /// Takes the user's word that the outputs of a last layer are logits.
  void takeUnitsForLogits();

  /// From now on, its outputs are the results of these kernels, cut or padded
  /// to a sample's own sizes. So two builds that find other lengths compare.
  void judgeBy(std::vector<TensorSpec> tensors, std::vector<int> kernels);
  void stopJudging() {
    judged.reset();
    judgedKernels.clear();
  }

  /// One that may run other samples at the same time, if there can be one.
  std::optional<Runner> fork() const;
  /// About the memory that such a one takes.
  int64_t getOwnBytes() const;

  execution::Executable &getExecutable() const { return *executable; }

  /// Sample 0 starts a sequence; a later one takes its state from the last run.
  /// A fault of the model is a SampleError that gives `index`.
  llvm::Error run(const Sample &sample, int64_t index,
                  execution::Executable::Observer observer = nullptr);

  /// Turns a status other than 0 into an error.
  static llvm::Error check(llvm::Expected<int> status);

  /// The bytes of each output of the last run.
  llvm::ArrayRef<std::vector<char>> getOutputs() const {
    return judged ? judgedOutputs : outputs;
  }
  /// Those of the last run, or so far of the one that is being observed.
  llvm::ArrayRef<int64_t> getSizes() const { return sizes; }

  /// Whether the last run's outputs are NaN because an input was not finite.
  bool hadNonFiniteInput() const { return wasNotFinite; }

private:
  llvm::Expected<int> invoke(const Sample &sample,
                             llvm::ArrayRef<const void *> inputs,
                             execution::Executable::Observer observer);

  std::unique_ptr<execution::Executable> executable;
  Signature signature;
  std::vector<codegen::StateLink> states;
  std::vector<quantizer::OutputRole> roles;
  std::vector<std::vector<char>> outputs;
  std::vector<int64_t> sizes;
  std::optional<Signature> judged;
  std::vector<int> judgedKernels;
  std::vector<std::vector<char>> judgedOutputs;
  /// A copy of each state, since inputs and outputs must not overlap.
  std::vector<std::vector<char>> carried;
  bool wasNotFinite = false;
};

} // namespace pq::eval

#endif // PQ_EVAL_RUNNER_H

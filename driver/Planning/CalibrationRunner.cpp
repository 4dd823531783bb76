//===- CalibrationRunner.cpp - Gives the quantizer samples and code -------===//

#include "driver/Planning/CalibrationRunner.h"

#include "eval/SampleError.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

Error CalibrationRunner::forEachSample(
    quantizer::SampleFilter filter,
    function_ref<int(const quantizer::Inputs &)> visit) {
  ArrayRef<codegen::StateLink> states = network.getStates();
  const eval::Runner *previous = nullptr;
  int64_t next = 0;
  return samples.forEach([&](const eval::Sample &sample) -> Error {
    const int64_t index = next++;
    SmallVector<const void *> inputs;
    for (const std::vector<char> &input : sample.inputs)
      inputs.push_back(input.data());
    if (previous)
      for (const codegen::StateLink &state : states)
        inputs[state.input] = previous->getOutputs()[state.output].data();
    const bool faulted = filter(index) && visit({inputs, sample.sizes}) != 0;
    if (!faulted && states.empty())
      return Error::success();

    // The FP32 build carries the state, and explains a fault.
    Expected<eval::Runner &> reference = network.getReference();
    if (!reference)
      return reference.takeError();
    if (Error error = reference->run(sample, index))
      return eval::blameFile(path, std::move(error));
    previous = &*reference;
    if (faulted)
      return eval::blameFile(
          path, make_error<eval::SampleError>(index, "the model rejects it"));
    return Error::success();
  });
}

Expected<quantizer::Program> CalibrationRunner::compile(mlir::ModuleOp module) {
  Expected<codegen::Target> machine = getReferenceTarget(network.getTarget());
  if (!machine)
    return machine.takeError();
  // Many such programs live at once, and each would keep a pool.
  machine->request.threads = 1;
  auto compiled = codegen::compile(module, "calibration", *machine);
  if (!compiled)
    return compiled.takeError();
  std::shared_ptr<execution::Executable> executable;
  if (Error error = execution::Executable::link(*compiled).moveInto(executable))
    return error;
  return
      [executable](const quantizer::Inputs &inputs, ArrayRef<void *> outputs) {
        return cantFail(
            executable->invoke(inputs.tensors, outputs, nullptr, inputs.sizes));
      };
}

namespace {
class SimulatedExecutable : public execution::Executable {
public:
  explicit SimulatedExecutable(quantizer::Program program)
      : program(std::move(program)) {}

  Expected<int> invoke(ArrayRef<const void *> inputs, ArrayRef<void *> outputs,
                       Observer, ArrayRef<int64_t> sizes) override {
    return program({inputs, sizes}, outputs);
  }

private:
  quantizer::Program program;
};
} // namespace

eval::Runner driver::openSimulation(Network &network,
                                    quantizer::Program program) {
  return {std::make_unique<SimulatedExecutable>(std::move(program)),
          network.getJudgedSignature(), network.getStates()};
}

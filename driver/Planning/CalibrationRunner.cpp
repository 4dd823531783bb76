//===- CalibrationRunner.cpp - Gives the quantizer samples and code -------===//

#include "driver/Planning/CalibrationRunner.h"

#include "eval/SampleError.h"
#include "quantizer/Measure/Simulator.h"
#include "support/Parallel.h"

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
  auto pool = std::make_shared<Pool<execution::Executable>>([executable] {
    std::unique_ptr<execution::Executable> fork = executable->fork();
    if (!fork)
      report_bad_alloc_error("no memory for an arena");
    return fork;
  });
  return [pool](const quantizer::Inputs &inputs, ArrayRef<void *> outputs) {
    return pool->use([&](execution::Executable &own) {
      return cantFail(
          own.invoke(inputs.tensors, outputs, nullptr, inputs.sizes));
    });
  };
}

namespace {
class SimulatedExecutable : public execution::Executable {
public:
  SimulatedExecutable(quantizer::Program program, int64_t frameBytes)
      : program(std::move(program)), frameBytes(frameBytes) {}

  std::unique_ptr<Executable> fork() override {
    return std::make_unique<SimulatedExecutable>(program, frameBytes);
  }
  int64_t getOwnBytes() const override { return frameBytes; }

  Expected<int> invoke(ArrayRef<const void *> inputs, ArrayRef<void *> outputs,
                       Observer, ArrayRef<int64_t> sizes) override {
    return program({inputs, sizes}, outputs);
  }

private:
  quantizer::Program program;
  int64_t frameBytes;
};
} // namespace

eval::Runner driver::openSimulation(Network &network,
                                    quantizer::Program program) {
  return {std::make_unique<SimulatedExecutable>(
              std::move(program),
              quantizer::countFrameBytes(network.getInventory())),
          network.getJudgedSignature(), network.getStates()};
}

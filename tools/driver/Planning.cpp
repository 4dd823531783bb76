//===- Planning.cpp - One calibration, which serves many requests ---------===//

#include "tools/driver/Planning.h"

#include "dialect/NN/IR/Signature.h"
#include "quantizer/Calibration.h"
#include "tools/driver/CalibrationRunner.h"
#include "tools/driver/LibraryJudge.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

namespace {
class SimulatedExecutable : public codegen::Executable {
public:
  explicit SimulatedExecutable(quantizer::Program program)
      : program(std::move(program)) {}

  Expected<int> invoke(ArrayRef<const void *> inputs, ArrayRef<void *> outputs,
                       Observer) override {
    return program(inputs, outputs);
  }

private:
  quantizer::Program program;
};
} // namespace

struct Planning::State {
  Expected<quantizer::Calibration &> getCalibration();

  Network &network;
  const codegen::Target &target;
  const eval::Dataset *data;
  std::string dataPath;
  const Listener &listener;
  std::unique_ptr<CalibrationRunner> runner = nullptr;
  std::unique_ptr<quantizer::Calibration> calibration = nullptr;
};

Expected<quantizer::Calibration &> Planning::State::getCalibration() {
  if (calibration)
    return *calibration;
  if (data)
    if (Error error =
            CalibrationRunner::create(network, target, *data, dataPath)
                .moveInto(runner))
      return error;
  if (Error error =
          quantizer::Calibration::create(network.getModule(), runner.get(),
                                         listener.progress, listener.advance)
              .moveInto(calibration))
    return error;
  return *calibration;
}

Planning::Planning(Network &network, const codegen::Target &target,
                   const eval::Dataset *data, StringRef dataPath,
                   const Listener &listener)
    : state(new State{network, target, data, dataPath.str(), listener}) {}

Planning::~Planning() = default;

Expected<quantizer::Plan>
Planning::choosePlan(const quantizer::Request &request, const Metric &metric) {
  Expected<quantizer::Calibration &> calibration = state->getCalibration();
  if (!calibration)
    return calibration.takeError();
  LibraryJudge judge(state->network, state->target, state->data,
                     state->dataPath, request.budget.maxDrop.has_value(),
                     metric, state->listener);
  return calibration->choosePlan(request, &judge);
}

Expected<std::vector<quantizer::Culprit>>
Planning::findCulprits(const quantizer::Plan &plan) {
  Expected<quantizer::Calibration &> calibration = state->getCalibration();
  if (!calibration)
    return calibration.takeError();
  return calibration->findCulprits(plan);
}

Expected<Planning::Simulation>
Planning::simulate(quantizer::Baseline baseline,
                   const quantizer::Techniques &techniques) {
  Expected<quantizer::Calibration &> calibration = state->getCalibration();
  if (!calibration)
    return calibration.takeError();
  Expected<quantizer::Simulation> simulation =
      calibration->simulate(baseline, techniques);
  if (!simulation)
    return simulation.takeError();
  return Simulation{
      {std::make_unique<SimulatedExecutable>(std::move(simulation->program)),
       state->network.getSignature(), state->network.getStates()},
      simulation->weightBytes};
}

int64_t Planning::getWork() const {
  int64_t work = 0;
  for (auto kernel :
       nn::getNetwork(state->network.getModule()).getOps<nn::KernelOp>())
    work += quantizer::countWork(kernel);
  return work;
}

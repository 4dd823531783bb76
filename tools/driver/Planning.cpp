//===- Planning.cpp - One calibration, which serves many requests ---------===//

#include "tools/driver/Planning.h"

#include "eval/SampleError.h"
#include "quantizer/Quantizer.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

namespace {
/// Compiles the FP32 build only if the quantizer asks to run it.
class CalibrationRunner : public quantizer::Runner {
public:
  CalibrationRunner(Network &network, const codegen::Target &target,
                    const eval::Dataset &data, StringRef path)
      : network(network), target(target), data(data), path(path) {}

  Error run(Observer observer) override {
    auto samples = data.bind(network.getSignature(),
                             {.refuseNonFinite = true, .readLabels = false});
    if (!samples)
      return samples.takeError();
    Expected<eval::Runner &> reference = network.getReference(target);
    if (!reference)
      return reference.takeError();
    int64_t index = 0;
    return (*samples)->forEach([&](const eval::Sample &sample) {
      return eval::blameFile(path, reference->run(sample, index++, observer));
    });
  }

private:
  Network &network;
  const codegen::Target &target;
  const eval::Dataset &data;
  StringRef path;
};
} // namespace

struct Planning::State {
  Network &network;
  const Listener &listener;
  std::optional<CalibrationRunner> runner;
};

Planning::Planning(Network &network, const codegen::Target &target,
                   const eval::Dataset *data, StringRef dataPath,
                   const Listener &listener)
    : state(new State{network, listener, std::nullopt}) {
  if (data)
    state->runner.emplace(network, target, *data, dataPath);
}

Planning::~Planning() = default;

Expected<quantizer::Plan>
Planning::choosePlan(const quantizer::Request &request) {
  state->listener.progress(state->runner ? "calibrating" : "choosing formats");
  return quantizer::choosePlan(state->network.getModule(), request,
                               state->runner ? &*state->runner : nullptr);
}

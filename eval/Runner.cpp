//===- Runner.cpp - Feeds samples to a compiled model ---------------------===//

#include "eval/Runner.h"

#include "codegen/Object/Compile.h"
#include "codegen/Object/ProcessorCheck.h"
#include "dialect/NN/IR/NNOps.h"
#include "eval/SampleError.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static bool isFloat(const TensorSpec &tensor) {
  return getInfo(tensor.type).kind == DataTypeInfo::Kind::Float;
}

static const char *describeStatus(int status) {
  switch (static_cast<nn::Fault>(status)) {
  case nn::Fault::NotFinite:
    return "an input holds NaN or an infinity, or a layer computes NaN, and an "
           "output is not a float, so it cannot be NaN";
  case nn::Fault::IndexOutOfRange:
    return "an index is out of range";
  case nn::Fault::SizeOutOfRange:
    return "a size is out of range";
  case nn::Fault::ContextFull:
    return "the context is full";
  case nn::Fault::NotStarted:
    return "it has not been given its other inputs";
  case nn::Fault::DivisionByZero:
    return "an integer is divided by zero";
  }
  return "the status is unknown";
}

Runner::Runner(std::unique_ptr<execution::Executable> executable,
               Signature signature, std::vector<codegen::StateLink> states,
               std::vector<quantizer::OutputRole> roles)
    : executable(std::move(executable)), signature(std::move(signature)),
      states(std::move(states)), roles(std::move(roles)),
      carried(this->states.size()) {
  this->roles.resize(this->signature.outputs.size());
  for (const TensorSpec &output : this->signature.outputs)
    outputs.emplace_back(output.extents.empty() ? output.getBytes() : 0);
}

void Runner::takeUnitsForLogits() {
  for (quantizer::OutputRole &role : roles)
    if (role.row == quantizer::OutputRole::Row::Units)
      role.row = quantizer::OutputRole::Row::Logits;
}

Error Runner::check(Expected<int> status) {
  if (!status || *status == 0)
    return status.takeError();
  if (*status == codegen::unsupportedProcessorStatus)
    return createStringError("the library refuses this processor; its header "
                             "says which it needs");
  return createStringError(Twine("the model rejects it: ") +
                           describeStatus(*status));
}

Error Runner::run(const Sample &sample, int64_t index,
                  execution::Executable::Observer observer) {
  SmallVector<const void *> inputAddresses;
  for (const std::vector<char> &input : sample.inputs)
    inputAddresses.push_back(input.data());
  if (index > 0) {
    for (auto [state, bytes] : zip_equal(states, carried)) {
      bytes = outputs[state.output];
      inputAddresses[state.input] = bytes.data();
    }
  }
  SmallVector<void *> outputAddresses;
  for (auto [output, spec] : zip_equal(outputs, signature.outputs)) {
    if (!spec.extents.empty())
      output.resize(spec.at(sample.sizes).getBytes());
    outputAddresses.push_back(output.data());
  }
  Expected<int> status = executable->invoke(inputAddresses, outputAddresses,
                                            observer, sample.sizes);
  if (!status)
    return status.takeError();
  if (*status == codegen::unsupportedProcessorStatus)
    return check(*status);
  wasNotFinite = *status == codegen::notFiniteStatus;
  if (*status != 0 && !(wasNotFinite && all_of(signature.outputs, isFloat)))
    return make_error<SampleError>(index, Twine("the model rejects it: ") +
                                              describeStatus(*status));
  return Error::success();
}

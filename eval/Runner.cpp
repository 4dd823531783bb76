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
  case nn::Fault::BoundExceeded:
    return "a length that depends on the data is above its bound; build with a "
           "larger --bound";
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
  this->roles.resize(
      std::max(this->roles.size(), this->signature.outputs.size()));
  for (const TensorSpec &output : this->signature.outputs)
    outputs.emplace_back(output.extents.empty() ? output.getBytes() : 0);
}

std::optional<Runner> Runner::fork() const {
  std::unique_ptr<execution::Executable> other =
      states.empty() ? executable->fork() : nullptr;
  if (!other)
    return std::nullopt;
  Runner runner(std::move(other), signature);
  if (judged)
    runner.judgeBy(judged->outputs, judgedKernels);
  return runner;
}

int64_t Runner::getOwnBytes() const {
  int64_t bytes = executable->getOwnBytes();
  for (const TensorSpec &tensor :
       concat<const TensorSpec>(signature.inputs, signature.outputs))
    bytes += tensor.getBytes();
  return bytes;
}

void Runner::takeUnitsForLogits() {
  for (quantizer::OutputRole &role : roles)
    if (role.row == quantizer::OutputRole::Row::Units)
      role.row = quantizer::OutputRole::Row::Logits;
}

void Runner::judgeBy(std::vector<TensorSpec> tensors,
                     std::vector<int> kernels) {
  judged = signature;
  judged->outputs = std::move(tensors);
  judgedKernels = std::move(kernels);
  judgedOutputs.resize(judgedKernels.size());
  roles.resize(judgedKernels.size());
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

/// Copies the elements that both shapes have.
static void copyCommon(const char *from, ArrayRef<int64_t> fromShape, char *to,
                       ArrayRef<int64_t> toShape, int64_t elementBytes) {
  if (fromShape == toShape) {
    std::copy_n(from, product_of(fromShape) * elementBytes, to);
    return;
  }
  const int64_t fromRow = product_of(fromShape.drop_front());
  const int64_t toRow = product_of(toShape.drop_front());
  for (const int64_t row : seq(std::min(fromShape.front(), toShape.front())))
    copyCommon(from + (row * fromRow * elementBytes), fromShape.drop_front(),
               to + (row * toRow * elementBytes), toShape.drop_front(),
               elementBytes);
}

Expected<int> Runner::invoke(const Sample &sample,
                             ArrayRef<const void *> inputs,
                             execution::Executable::Observer observer) {
  std::vector<int64_t> room = sizes = sample.sizes;
  for (auto [value, size] : zip(room, signature.sizes))
    value = size.isFound ? size.max : value;
  SmallVector<void *> addresses;
  for (auto [output, spec] : zip_equal(outputs, signature.outputs)) {
    if (!spec.extents.empty())
      output.resize(spec.at(room).getBytes());
    addresses.push_back(output.data());
  }
  if (!signature.findsSizes())
    return executable->invoke(inputs, addresses, observer, room);

  Error failure = Error::success();
  auto watch = [&](int kernel, void *stored) {
    failure = joinErrors(std::move(failure), executable->readSizes(sizes));
    if (observer)
      observer(kernel, stored);
    const size_t place = find(judgedKernels, kernel) - judgedKernels.begin();
    if (place == judgedKernels.size())
      return;
    const TensorSpec &tensor = judged->outputs[place];
    const TensorSpec wanted = tensor.at(sample.sizes);
    judgedOutputs[place].assign(wanted.getBytes(), 0);
    copyCommon(static_cast<const char *>(stored), tensor.at(sizes).shape,
               judgedOutputs[place].data(), wanted.shape,
               getInfo(tensor.type).bytes);
  };
  Expected<int> status = executable->invoke(
      inputs, addresses,
      observer || judged ? watch : execution::Executable::Observer(), room);
  if (!status || failure)
    return joinErrors(status.takeError(), std::move(failure));
  if (Error error = executable->readSizes(sizes))
    return error;
  if (*status == 0 || *status == codegen::notFiniteStatus)
    for (auto [output, spec] : zip_equal(outputs, signature.outputs))
      output.resize(std::max<int64_t>(spec.at(sizes).getBytes(), 0));
  return status;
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
  Expected<int> status = invoke(sample, inputAddresses, observer);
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

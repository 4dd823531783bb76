//===- Simulator.cpp - Runs FP32 kernels one at a time --------------------===//

#include "quantizer/Measure/Simulator.h"

#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Signature.h"
#include "quantizer/Apply/KernelEditor.h"
#include "quantizer/Numerics/WeightMatrix.h"
#include "support/Parallel.h"

#include "mlir/IR/IRMapping.h"

#include <deque>

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// A contraction copies weights that it is given at run time most quickly if
/// their output channels come last.
static bool isTransposed(const StoredTensor &weight) {
  return weight.contraction && !weight.isTied &&
         nn::getShape(weight.value).back() != 0 &&
         nn::getOutputChannelAxis(weight.contraction) + 1 !=
             std::ssize(nn::getShape(weight.value));
}

static Extent countBytes(Type tensor) {
  return multiplyAll(nn::getExtents(cast<ShapedType>(tensor))) *
         nn::getElementBytes(getElementTypeOrSelf(tensor));
}

static int64_t countOutputChannels(const StoredTensor &weight) {
  return nn::getShape(
      weight.value)[nn::getOutputChannelAxis(weight.contraction)];
}

static std::vector<float> layOut(const StoredTensor &weight,
                                 ArrayRef<float> values) {
  if (!isTransposed(weight))
    return values.vec();
  const int64_t rows = countOutputChannels(weight);
  return swapAxes(values, rows, std::ssize(values) / rows);
}

/// Rewrites a copy of the network to take every slot as an input.
class Simulator::Builder {
public:
  explicit Builder(Simulator &simulator);

  ModuleOp build();

private:
  size_t addSlot(Type type);
  void addWeight(const StoredTensor &weight);
  void addBias(const StoredTensor &weight, Operation *contraction);
  void addProbe(const StoredTensor &weight);
  void addStep(nn::KernelOp kernel, size_t slot);

  Simulator &simulator;
  IRMapping copyOf;
  OwningOpRef<ModuleOp> module;
  func::FuncOp function;
  SmallVector<Value> results;
};

Simulator::Builder::Builder(Simulator &simulator) : simulator(simulator) {
  func::FuncOp network = simulator.inventory.getNetwork();
  module = ModuleOp::create(network.getLoc());
  function = cast<func::FuncOp>(network->clone(copyOf));
  module->push_back(function);
  // A frame keeps the sizes that are found, and gives them with each step.
  Signature given = simulator.signature = nn::getSignature(network);
  given.rules = given.getRulesAt(std::nullopt);
  for (VaryingSize &size : given.sizes)
    size.isFound = false;
  nn::setSignature(function, given);
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function->setAttr(nn::stepwiseAttrName, UnitAttr::get(network.getContext()));
  for (BlockArgument input : network.getArguments()) {
    simulator.places[input] = simulator.slots.size();
    simulator.slots.push_back({countBytes(input.getType()), {}, {}});
  }
}

size_t Simulator::Builder::addSlot(Type type) {
  function.front().addArgument(type, function.getLoc());
  simulator.slots.push_back({countBytes(type), {}, {}});
  return simulator.slots.size() - 1;
}

void Simulator::Builder::addWeight(const StoredTensor &weight) {
  std::vector<float> splat;
  ArrayRef<float> values = getWeightValues(weight.value, splat);
  if (isTransposed(weight) || !splat.empty())
    values = simulator.copies.emplace_back(layOut(weight, values));

  RankedTensorType type = nn::getTensorType(weight.value);
  if (isTransposed(weight)) {
    const int64_t rows = countOutputChannels(weight);
    type = type.clone({std::ssize(values) / rows, rows});
  }
  const size_t slot = simulator.places[weight.value] = addSlot(type);
  simulator.slots[slot].constant = values;
  copyOf.lookup(weight.value).replaceAllUsesWith(function.getArgument(slot));
  if (!weight.contraction)
    return;

  Operation *contraction = copyOf.lookup(weight.contraction);
  if (isTransposed(weight)) {
    ImplicitLocOpBuilder b(contraction->getLoc(), contraction);
    Value argument = contraction->getOperand(1);
    argument.setType(type);
    contraction->setOperand(
        1, nn::createReshape(b, nn::createTranspose(b, argument, {1, 0}),
                             nn::getExtents(weight.value)));
  }
  addBias(weight, contraction);
}

void Simulator::Builder::addBias(const StoredTensor &weight,
                                 Operation *contraction) {
  if (contraction->getNumOperands() < 3)
    return;
  Value bias = weight.contraction->getOperand(2);
  auto constant = KernelEditor::readBias(weight.contraction);
  if (!constant)
    return;
  ArrayRef<float> values = simulator.copies.emplace_back(std::move(*constant));
  const size_t slot = simulator.biases[weight.value] = addSlot(bias.getType());
  simulator.slots[slot].constant = values;
  contraction->setOperand(
      2, KernelEditor::pass(contraction->getParentOfType<nn::KernelOp>(),
                            function.getArgument(slot)));
}

void Simulator::Builder::addStep(nn::KernelOp kernel, size_t slot) {
  simulator.slots[slot].step = results.size();
  results.push_back(kernel);
}

void Simulator::Builder::addProbe(const StoredTensor &weight) {
  // The input of a product within a recurrence is not a tensor of its kernel.
  if (!weight.contraction ||
      !isa<nn::KernelOp>(weight.contraction->getParentOp()))
    return;
  Value input = weight.contraction->getOperand(0);
  if (nn::countElements(input) == 0 ||
      nn::countElements(weight.contraction->getResult(0)) == 0)
    return;
  if (auto found = simulator.places.find(getOuterValue(input));
      found != simulator.places.end()) {
    simulator.probes[weight.value] = found->second;
    return;
  }
  Operation *kernel = copyOf.lookup(weight.contraction->getParentOp());
  ImplicitLocOpBuilder b(kernel->getLoc(), kernel);
  IRMapping inProbe;
  auto probe = cast<nn::KernelOp>(b.clone(*kernel, inProbe));
  probe->removeAttr(nn::KernelOp::appendsAttrName);
  probe.getResult().setType(nn::getTensorType(input));
  probe.getBody()->getTerminator()->setOperand(
      0, inProbe.lookup(copyOf.lookup(input)));
  nn::eraseDeadOps(*probe.getBody());
  addStep(probe, simulator.probes[weight.value] = addSlot(input.getType()));
}

ModuleOp Simulator::Builder::build() {
  const Inventory &inventory = simulator.inventory;
  for (nn::KernelOp kernel : inventory.getKernels()) {
    const size_t slot = simulator.places[kernel] = addSlot(kernel.getType());
    auto copy = copyOf.lookup(kernel.getResult()).getDefiningOp<nn::KernelOp>();
    copy->removeAttr(nn::KernelOp::findsAttrName);
    copy.getResult().replaceAllUsesWith(function.getArgument(slot));
    addStep(copy, slot);
  }
  auto weights = llvm::make_filter_range(
      inventory.getTensors(), [](const StoredTensor &tensor) {
        return tensor.kind == TensorKind::Weight;
      });
  for (const StoredTensor &weight : weights)
    addWeight(weight);
  for (const StoredTensor &weight : weights)
    addProbe(weight);
  addSlot(
      RankedTensorType::get({}, IntegerType::get(function.getContext(), 32)));

  Block &body = function.front();
  body.getTerminator()->setOperands(results);
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     ValueRange(results).getTypes()));
  simulator.steps = results.size();
  return *module;
}

llvm::Expected<std::unique_ptr<Simulator>>
Simulator::create(const Inventory &inventory, CalibrationSet &dataset) {
  std::unique_ptr<Simulator> simulator(new Simulator(inventory));
  Builder builder(*simulator);
  if (llvm::Error error =
          dataset.compile(builder.build()).moveInto(simulator->program))
    return error;
  return simulator;
}

Frame::Frame(const Simulator &simulator)
    : simulator(simulator), storage(simulator.slots.size()),
      outputs(simulator.steps) {
  for (const Simulator::Slot &slot : simulator.slots)
    addresses.push_back(slot.constant.data());
}

void Frame::setInputs(const Inputs &inputs) {
  llvm::copy(inputs.tensors, addresses.begin());
  sizes = inputs.sizes;
  isBorrowed = false;
}

void Frame::set(size_t slot, std::vector<float> values) {
  storage[slot] = std::move(values);
  addresses[slot] = storage[slot].empty()
                        ? simulator.slots[slot].constant.data()
                        : storage[slot].data();
}

void Frame::setWeight(const StoredTensor &weight, ArrayRef<float> values,
                      ArrayRef<float> biasCorrection) {
  set(simulator.places.at(weight.value), layOut(weight, values));
  if (!simulator.hasBias(weight))
    return;
  const size_t slot = simulator.biases.at(weight.value);
  std::vector<float> bias = simulator.slots[slot].constant.vec();
  for (auto [value, correction] : llvm::zip(bias, biasCorrection))
    value += correction;
  set(slot, std::move(bias));
}

void Frame::borrowWeight(const Frame &other, const StoredTensor &weight) {
  for (const auto *slots : {&simulator.places, &simulator.biases})
    if (auto slot = slots->find(weight.value); slot != slots->end())
      addresses[slot->second] = other.addresses[slot->second];
}

void Frame::release(Value tensor) {
  set(simulator.places.at(tensor), {});
  probed = std::vector<float>();
}

void Frame::resetWeight(const StoredTensor &weight) {
  set(simulator.places.at(weight.value), {});
  if (simulator.hasBias(weight))
    set(simulator.biases.at(weight.value), {});
}

int Frame::compute(size_t slot, std::vector<float> &memory) {
  const Simulator::Slot &described = simulator.slots[slot];
  // Even an empty result has an address.
  const size_t size = (described.bytes.evaluate(sizes) / sizeof(float)) + 1;
  memory.resize(std::max(memory.size(), size));
  chosen = static_cast<int32_t>(*described.step);
  addresses.back() = &chosen;
  addresses[slot] = outputs[chosen] = memory.data();
  return simulator.program({addresses, sizes}, outputs);
}

int Frame::step(nn::KernelOp kernel) {
  const size_t slot = simulator.places.at(kernel);
  const int status = compute(slot, storage[slot]);
  const std::optional<int64_t> found = nn::getFoundSize(kernel);
  if (!found || status != 0)
    return status;
  const int64_t size = *static_cast<const int64_t *>(addresses[slot]);
  if (isBorrowed && size != sizes[*found])
    return llvm::to_underlying(nn::Fault::SizeOutOfRange);
  sizes[*found] = size;
  for (const SizeRule &rule : simulator.signature.getRulesAt(found))
    if (rule.slack.evaluate(sizes) < 0)
      return llvm::to_underlying(nn::Fault::SizeOutOfRange);
  return 0;
}

int Frame::run(function_ref<void(nn::KernelOp)> observe) {
  for (nn::KernelOp kernel : simulator.inventory.getKernels()) {
    if (int status = step(kernel))
      return status;
    if (observe)
      observe(kernel);
  }
  return 0;
}

int64_t quantizer::countFrameBytes(const Inventory &inventory) {
  int64_t bytes = 0;
  for (nn::KernelOp kernel : inventory.getKernels())
    bytes += countBytes(kernel.getType()).max();
  return bytes;
}

void Frame::copyInputs(const Inputs &inputs) {
  setInputs(inputs);
  for (auto [slot, input] : llvm::enumerate(inputs.tensors)) {
    const int64_t bytes = simulator.slots[slot].bytes.evaluate(sizes);
    storage[slot].resize((bytes / sizeof(float)) + 1);
    addresses[slot] = storage[slot].data();
    std::copy_n(static_cast<const char *>(input), bytes,
                reinterpret_cast<char *>(storage[slot].data()));
  }
}

llvm::Error Frame::runSamples(CalibrationSet &dataset, SampleFilter filter,
                              function_ref<void(int64_t)> visit) {
  struct Trip {
    Frame frame;
    int64_t index = 0;
    int status = 0;
  };
  std::deque<Trip> trips;
  const Trip *faulted = nullptr;
  auto work = [&](size_t slot) {
    trips[slot].status = trips[slot].frame.run();
  };
  auto finish = [&](size_t slot) {
    if (!faulted && trips[slot].status != 0)
      faulted = &trips[slot];
    if (!faulted) {
      borrow(trips[slot].frame);
      visit(trips[slot].index);
    }
    return llvm::Error::success();
  };
  Batch batch(countWorkers(countFrameBytes(simulator.inventory)), work, finish);
  int64_t current = 0;
  if (llvm::Error error = dataset.forEachSample(
          [&](int64_t index) { return !faulted && filter(current = index); },
          [&](const Inputs &inputs) {
            if (batch.getSlot() == trips.size())
              trips.emplace_back(Frame(simulator)).frame.borrow(*this);
            trips[batch.getSlot()].frame.copyInputs(inputs);
            trips[batch.getSlot()].index = current;
            cantFail(batch.add());
            return 0;
          }))
    return error;
  cantFail(batch.flush());
  if (!faulted)
    return llvm::Error::success();
  // The data set knows how to explain it.
  return dataset.forEachSample(
      [&](int64_t index) { return index == faulted->index; },
      [&](const Inputs &) { return faulted->status; });
}

const float *Frame::probe(const StoredTensor &weight) {
  const size_t slot = simulator.probes.at(weight.value);
  // It cannot fault, since its kernel did not.
  if (simulator.slots[slot].step >= simulator.inventory.getKernels().size())
    compute(slot, probed);
  return static_cast<const float *>(addresses[slot]);
}

ArrayRef<char> Frame::getBytes(Value tensor) const {
  const size_t slot = simulator.places.at(tensor);
  return {static_cast<const char *>(addresses[slot]),
          static_cast<size_t>(simulator.slots[slot].bytes.evaluate(sizes))};
}

ArrayRef<float> Frame::getFloats(Value tensor) const {
  ArrayRef<char> bytes = getBytes(tensor);
  return {reinterpret_cast<const float *>(bytes.data()),
          bytes.size() / sizeof(float)};
}

MutableArrayRef<float> Frame::edit(nn::KernelOp kernel) {
  const size_t slot = simulator.places.at(kernel);
  ArrayRef<float> values = getFloats(kernel);
  if (values.data() != storage[slot].data()) {
    storage[slot].assign(values.begin(), values.end());
    addresses[slot] = storage[slot].data();
  }
  return MutableArrayRef(storage[slot]).take_front(values.size());
}

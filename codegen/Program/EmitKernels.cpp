//===- EmitKernels.cpp - From kernels to functions and dispatches ---------===//

#include "codegen/Contraction/RecordedPlan.h"
#include "codegen/Kernels/KernelFunction.h"
#include "codegen/Passes.h"
#include "codegen/Program/CheckKernels.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Signature.h"

namespace pq::codegen {
#define GEN_PASS_DEF_EMITKERNELS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Kind = KernelArgument::Kind;

static Type getBufferType(Type tensor) {
  auto type = cast<ShapedType>(tensor);
  return MemRefType::get(type.getShape(), type.getElementType(),
                         MemRefLayoutAttrInterface(), nn::findExtents(type));
}

/// A partial tensor's buffer is of bytes.
static Type getStorage(Value tensor) {
  if (!program::isPartial(tensor))
    return getBufferType(tensor.getType());
  const int64_t rows = program::getPatch(tensor.getDefiningOp()).getHeld();
  return MemRefType::get(program::locateCarry(tensor, rows) + sizeof(int32_t),
                         IntegerType::get(tensor.getContext(), CHAR_BIT));
}

/// The tensor that is in memory, for an operand or a result of a kernel.
static Value getStored(Value tensor) {
  if (auto decode = tensor.getDefiningOp<program::DecodeOp>())
    return decode.getInput();
  program::EncodeOp encode = program::findEncode(tensor);
  return encode ? encode.getResult() : tensor;
}

static bool outlivesCall(nn::KernelOp kernel) {
  return kernel.appends() ||
         (kernel.runsOnce() &&
          !llvm::all_of(kernel->getUsers(), [](Operation *user) {
            return user->hasAttr(nn::KernelOp::onceAttrName);
          }));
}

/// All that a kernel's code depends on, but for its body.
static Attribute describeContext(nn::KernelOp kernel) {
  SmallVector<Attribute> facts = {kernel.getNameAttr()};
  for (Value operand : kernel.getInputs()) {
    if (auto decode = operand.getDefiningOp<program::DecodeOp>())
      facts.push_back(decode.getCoding());
    else if (auto data = nn::ConstantData::of(operand))
      facts.push_back(data->getAttr());
    else
      facts.push_back(TypeAttr::get(operand.getType()));
    if (Operation *source = operand.getDefiningOp())
      if (Attribute fact = source->getAttr(program::allOrNoNaRAttrName))
        facts.push_back(fact);
  }
  if (program::EncodeOp encode = program::findEncode(kernel))
    facts.push_back(encode.getCoding());
  return ArrayAttr::get(kernel.getContext(), facts);
}

namespace {
class KernelEmitter {
public:
  KernelEmitter(func::FuncOp network, const Target &target)
      : network(network), target(target),
        constants(network->getParentOfType<ModuleOp>(), target),
        b(network.getLoc(), network.getContext()) {}

  /// Adds a function of dispatches, to take the place of `entry`.
  void lower(func::FuncOp entry);

private:
  const KernelFunction &getFunction(nn::KernelOp kernel);
  void dispatch(nn::KernelOp kernel, DenseMap<Value, Value> &buffers);

  func::FuncOp network;
  const Target &target;
  ConstantPool constants;
  ImplicitLocOpBuilder b;
  /// Entry points share all kernels but those at their boundaries.
  DenseMap<Attribute, std::pair<nn::KernelOp, KernelFunction>> emitted;
  int64_t functions = 0;
  /// Those of the entry point that is being lowered.
  Value patches;
};
} // namespace

const KernelFunction &KernelEmitter::getFunction(nn::KernelOp kernel) {
  auto &[source, code] = emitted[describeContext(kernel)];
  if (source && OperationEquivalence::isRegionEquivalentTo(
                    &source.getRegion(), &kernel.getRegion(),
                    OperationEquivalence::IgnoreLocations)) {
    if (source->hasAttr(program::allOrNoNaRAttrName))
      kernel->setAttr(program::allOrNoNaRAttrName, b.getUnitAttr());
    return code;
  }
  source = kernel;
  code = emitKernelFunction(kernel, target, constants);
  code.function.setName(
      (code.function.getName() + "." + Twine(functions++)).str());
  OpBuilder(network).insert(code.function);
  return code;
}

void KernelEmitter::dispatch(nn::KernelOp kernel,
                             DenseMap<Value, Value> &buffers) {
  KernelFunction code = getFunction(kernel);
  const bool isDecoder = network->hasAttr(nn::decoderAttrName);
  b.setLoc(kernel.getLoc());
  Value result = getStored(kernel);
  if (!buffers.contains(result))
    buffers[result] = program::BufferOp::create(
        b, getStorage(result), IntegerAttr(), isDecoder && outlivesCall(kernel),
        program::isPartial(result));
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  SmallVector<Value> arguments;
  SmallVector<int64_t> inPlace;
  for (const KernelArgument &argument : code.arguments) {
    if (argument.mayHoldResult)
      inPlace.push_back(std::ssize(arguments));
    if (argument.kind == Kind::Operand)
      arguments.push_back(
          buffers.at(getStored(kernel.getOperand(argument.number))));
    else if (argument.kind == Kind::Sizes)
      arguments.push_back(program::SizesOp::create(b, pointer));
    else if (argument.kind == Kind::Patch)
      arguments.push_back(patches);
    else if (argument.kind == Kind::Constant)
      arguments.push_back(program::AddressOp::create(
          b, pointer, argument.constant.getValue(), uint64_t{0}));
    else
      arguments.push_back(program::ScratchOp::create(
          b, pointer, argument.number, IntegerAttr(), IntegerAttr()));
  }
  auto call = program::DispatchOp::create(
      b, code.function.getName(), buffers.at(result), arguments, code.threads,
      code.faults, inPlace, 0, isDecoder && kernel.runsOnce());
  if (Attribute size = kernel->getAttr(nn::KernelOp::findsAttrName))
    call->setAttr(nn::KernelOp::findsAttrName, size);
}

void KernelEmitter::lower(func::FuncOp entry) {
  SmallVector<Value> tensors(entry.getArguments());
  llvm::append_range(tensors, entry.front().getTerminator()->getOperands());
  SmallVector<DictionaryAttr> attributes;
  entry.getAllArgAttrs(attributes);
  entry.getAllResultAttrs(attributes);

  b.setInsertionPointAfter(entry);
  b.setLoc(entry.getLoc());
  auto lowered = func::FuncOp::create(
      b, entry.getName(),
      b.getFunctionType(
          llvm::map_to_vector(ValueRange(tensors).getTypes(), getBufferType),
          {}),
      llvm::to_vector(entry->getDiscardableAttrs()), attributes);
  for (unsigned output :
       llvm::seq<unsigned>(entry.getNumArguments(), tensors.size()))
    lowered.setArgAttr(output, program::outputAttrName, b.getUnitAttr());
  b.setInsertionPointToStart(lowered.addEntryBlock());
  if (auto schedule = cast_if_present<DenseIntElementsAttr>(
          lowered->removeAttr(program::scheduleAttrName)))
    patches = program::PatchesOp::create(b, b.getType<LLVM::LLVMPointerType>(),
                                         schedule);
  DenseMap<Value, Value> buffers;
  for (auto [tensor, argument] : llvm::zip(tensors, lowered.getArguments()))
    buffers[tensor] = argument;
  for (auto kernel : entry.getOps<nn::KernelOp>())
    dispatch(kernel, buffers);
  func::ReturnOp::create(b);
}

namespace {
struct EmitKernelsPass
    : TargetPass<codegen::impl::EmitKernelsBase<EmitKernelsPass>> {
  using TargetPass::TargetPass;

  LogicalResult run(ModuleOp module, const Target &target) override {
    SmallVector<func::FuncOp> entries = program::getEntries(module);
    if (!llvm::all_of(entries, [&](func::FuncOp entry) {
          return succeeded(checkKernels(entry, target)) &&
                 succeeded(checkPlans(entry, target, /*arePacked=*/true));
        }))
      return failure();
    if (entries.empty())
      return success();
    KernelEmitter emitter(entries.front(), target);
    for (func::FuncOp entry : entries)
      emitter.lower(entry);
    for (func::FuncOp entry : entries)
      entry.erase();
    return success();
  }
};
} // namespace

//===- EntryPoints.cpp - The functions of the C interface -----------------===//

#include "codegen/EntryPoints.h"
#include "codegen/Library/Alignment.h"
#include "dialect/NN/IR/Stepwise.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Kind = KernelArgument::Kind;

namespace {
class EntryPointEmitter {
public:
  EntryPointEmitter(func::FuncOp network, ArrayRef<KernelCall> calls,
                    StringRef prefix, const Target &target)
      : network(network), calls(calls), prefix(prefix), target(target),
        b(UnknownLoc::get(network.getContext()), network.getContext()),
        pointerType(b.getType<LLVM::LLVMPointerType>()) {}

  ArenaPlan emit();

private:
  std::optional<size_t> findSpentBuffer(const KernelCall &call);
  void planBuffers();
  func::FuncOp beginFunction(StringRef suffix, size_t pointers, Type result);
  Value constant(Type type, int64_t value);
  Value offset(Value pointer, Type elementType, int64_t count);
  Value locate(Value tensor, func::FuncOp entry);
  void emitCall(const KernelCall &call, int64_t step, func::FuncOp entry,
                Value weights);
  void emitIf(Value condition, function_ref<void(Block *next)> then);
  void emitIfNotNull(Value pointer, function_ref<void()> then);
  void emitObservation(const KernelCall &call, int64_t step,
                       func::FuncOp entry);
  bool isStepwise() const { return network->hasAttr(nn::stepwiseAttrName); }
  void emitCalls(func::FuncOp entry, LLVM::GlobalOp blob);
  func::FuncOp emitTraceAndInvoke();
  void emitRun(func::FuncOp invoke);

  func::FuncOp network;
  ArrayRef<KernelCall> calls;
  StringRef prefix;
  const Target &target;
  ImplicitLocOpBuilder b;
  Type pointerType;

  ArenaPlan arena;
  DenseMap<Value, int64_t> outputNumbers;
  /// Positions in the arena's plan.
  DenseMap<Value, size_t> tensorBuffers;
  DenseMap<int64_t, size_t> scratchBuffers;
};

/// The parameters of NAME_trace; NAME_invoke has the first three.
enum TraceParameter : uint8_t { Arena, Inputs, Outputs, Observer, Context };
} // namespace

/// An operand that the kernel can update in place, and that no later one reads.
std::optional<size_t>
EntryPointEmitter::findSpentBuffer(const KernelCall &call) {
  auto isLater = [&](Operation *user) {
    return call.kernel->isBeforeInBlock(user);
  };
  for (const KernelArgument &argument : call.arguments)
    if (argument.mayHoldResult && tensorBuffers.contains(argument.tensor) &&
        llvm::none_of(argument.tensor.getUsers(), isLater))
      return tensorBuffers[argument.tensor];
  return std::nullopt;
}

void EntryPointEmitter::planBuffers() {
  for (OpOperand &result : network.front().getTerminator()->getOpOperands())
    outputNumbers[result.get()] = result.getOperandNumber();

  std::vector<Lifetime> buffers;
  for (int64_t step = 0; step < std::ssize(calls); ++step) {
    nn::KernelOp kernel = calls[step].kernel;
    for (const KernelArgument &argument : calls[step].arguments) {
      if (argument.kind == Kind::Scratch) {
        scratchBuffers[step] = buffers.size();
        buffers.push_back({argument.bytes, step, step});
      } else if (tensorBuffers.contains(argument.tensor)) {
        buffers[tensorBuffers[argument.tensor]].last = step;
      }
    }
    if (outputNumbers.contains(kernel))
      continue;
    if (std::optional<size_t> spent = findSpentBuffer(calls[step])) {
      tensorBuffers[kernel] = *spent;
    } else {
      tensorBuffers[kernel] = buffers.size();
      buffers.push_back({nn::getTensorBytes(kernel.getType()), step, step});
    }
  }
  arena = planArena(buffers, abiAlignment);
}

func::FuncOp EntryPointEmitter::beginFunction(StringRef suffix, size_t pointers,
                                              Type result) {
  b.setInsertionPointToEnd(network->getBlock());
  auto function = func::FuncOp::create(
      b, (prefix + suffix).str(),
      b.getFunctionType(SmallVector<Type>(pointers, pointerType), result));
  b.setInsertionPointToStart(function.addEntryBlock());
  return function;
}

Value EntryPointEmitter::constant(Type type, int64_t value) {
  return LLVM::ConstantOp::create(b, type, value);
}

Value EntryPointEmitter::offset(Value pointer, Type elementType,
                                int64_t count) {
  return LLVM::GEPOp::create(b, pointerType, elementType, pointer,
                             constant(b.getI64Type(), count));
}

Value EntryPointEmitter::locate(Value tensor, func::FuncOp entry) {
  if (tensorBuffers.contains(tensor))
    return offset(entry.getArgument(Arena), b.getI8Type(),
                  arena.offsets[tensorBuffers[tensor]]);
  auto input = dyn_cast<BlockArgument>(tensor);
  return LLVM::LoadOp::create(
      b, pointerType,
      offset(entry.getArgument(input ? Inputs : Outputs), pointerType,
             input ? input.getArgNumber() : outputNumbers[tensor]));
}

/// `then` ends its own block.
void EntryPointEmitter::emitIf(Value condition,
                               function_ref<void(Block *next)> then) {
  Region *body = b.getInsertionBlock()->getParent();
  Block *taken = &body->emplaceBlock();
  Block *next = &body->emplaceBlock();
  LLVM::CondBrOp::create(b, condition, taken, next);
  b.setInsertionPointToStart(taken);
  then(next);
  b.setInsertionPointToStart(next);
}

void EntryPointEmitter::emitCall(const KernelCall &call, int64_t step,
                                 func::FuncOp entry, Value weights) {
  SmallVector<Value> pointers;
  for (const KernelArgument &argument : call.arguments) {
    if (argument.kind == Kind::Tensor)
      pointers.push_back(locate(argument.tensor, entry));
    else if (argument.kind == Kind::Weights)
      pointers.push_back(offset(weights, b.getI8Type(), argument.bytes));
    else
      pointers.push_back(offset(entry.getArgument(Arena), b.getI8Type(),
                                arena.offsets[scratchBuffers[step]]));
  }
  Value status = func::CallOp::create(b, call.callee, pointers).getResult(0);
  if (call.canFault)
    emitIf(LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, status,
                                constant(b.getI32Type(), 0)),
           [&](Block *) { func::ReturnOp::create(b, status); });
}

void EntryPointEmitter::emitIfNotNull(Value pointer,
                                      function_ref<void()> then) {
  Value null = LLVM::ZeroOp::create(b, pointerType);
  emitIf(LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, pointer, null),
         [&](Block *next) {
           then();
           LLVM::BrOp::create(b, next);
         });
}

void EntryPointEmitter::emitObservation(const KernelCall &call, int64_t step,
                                        func::FuncOp entry) {
  Value observer = entry.getArgument(Observer);
  emitIfNotNull(observer, [&] {
    auto type =
        LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                    {pointerType, b.getI32Type(), pointerType});
    LLVM::CallOp::create(b, type,
                         ValueRange{observer, entry.getArgument(Context),
                                    constant(b.getI32Type(), step),
                                    locate(call.kernel->getResult(0), entry)});
  });
}

void EntryPointEmitter::emitCalls(func::FuncOp entry, LLVM::GlobalOp blob) {
  Value weights = LLVM::AddressOfOp::create(b, blob);
  for (int64_t step = 0; step < std::ssize(calls); ++step) {
    const KernelCall &call = calls[step];
    if (isStepwise()) {
      emitIfNotNull(locate(call.kernel->getResult(0), entry),
                    [&] { emitCall(call, step, entry, weights); });
      continue;
    }
    emitCall(call, step, entry, weights);
    if (entry.getNumArguments() > Observer)
      emitObservation(call, step, entry);
  }
  func::ReturnOp::create(b, constant(b.getI32Type(), 0));
}

/// NAME_invoke makes its own calls, so that a linker can drop NAME_trace.
func::FuncOp EntryPointEmitter::emitTraceAndInvoke() {
  b.setInsertionPoint(network);
  auto blob = LLVM::GlobalOp::create(
      b, LLVM::LLVMArrayType::get(b.getI8Type(), 0), /*isConstant=*/true,
      LLVM::Linkage::External, (prefix + "_weights").str(), Attribute(),
      abiAlignment);
  func::FuncOp trace = beginFunction("_trace", Context + 1, b.getI32Type());
  if (isStepwise())
    func::ReturnOp::create(
        b, func::CallOp::create(b, (prefix + "_invoke").str(), b.getI32Type(),
                                trace.getArguments().take_front(Observer))
               .getResults());
  else
    emitCalls(trace, blob);
  func::FuncOp invoke = beginFunction("_invoke", Outputs + 1, b.getI32Type());
  emitCalls(invoke, blob);
  return invoke;
}

void EntryPointEmitter::emitRun(func::FuncOp invoke) {
  int64_t tensors = network.getNumArguments() + network.getNumResults();
  func::FuncOp run = beginFunction("_run", 1 + tensors, b.getI32Type());
  Value list = LLVM::AllocaOp::create(b, pointerType, pointerType,
                                      constant(b.getI64Type(), tensors));
  for (int64_t i = 0; i < tensors; ++i)
    LLVM::StoreOp::create(b, run.getArgument(1 + i),
                          offset(list, pointerType, i));
  auto call = func::CallOp::create(
      b, invoke,
      ValueRange{run.getArgument(Arena), list,
                 offset(list, pointerType, network.getNumArguments())});
  func::ReturnOp::create(b, call.getResults());
}

ArenaPlan EntryPointEmitter::emit() {
  planBuffers();
  func::FuncOp invoke = emitTraceAndInvoke();
  if (!isStepwise())
    emitRun(invoke);
  Type sizeType = b.getIntegerType(target.pointerBits);
  beginFunction("_arena_bytes", 0, sizeType);
  func::ReturnOp::create(b, constant(sizeType, arena.bytes));
  return arena;
}

ArenaPlan codegen::emitEntryPoints(func::FuncOp network,
                                   ArrayRef<KernelCall> calls, StringRef prefix,
                                   const Target &target) {
  return EntryPointEmitter(network, calls, prefix, target).emit();
}

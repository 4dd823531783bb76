//===- EntryPoints.cpp - The functions of the C interface -----------------===//

#include "codegen/Program/EntryPoints.h"
#include "codegen/Target/Alignment.h"
#include "dialect/NN/IR/Stepwise.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Kind = KernelArgument::Kind;

namespace {
/// The parameters of NAME_trace; NAME_invoke has the first three.
enum TraceParameter : uint8_t { Arena, Inputs, Outputs, Observer, Context };

/// The words that a threaded call gives its tasks, after those same three.
enum JobWord : uint8_t { Parts = Outputs + 1, Status, JobWords };

/// The words of NAME_pool.
enum PoolWord : uint8_t { ParallelFor, PoolContext, Threads };

/// Which of how many parts of a shared kernel to run.
struct Part {
  Value number;
  Value count;
};

class EntryPointEmitter {
public:
  EntryPointEmitter(func::FuncOp network, ArrayRef<KernelCall> calls,
                    StringRef prefix, const Target &target)
      : network(network), calls(calls), prefix(prefix), target(target),
        plan(network, calls, target),
        b(UnknownLoc::get(network.getContext()), network.getContext()),
        pointerType(b.getType<LLVM::LLVMPointerType>()) {}

  ArenaLayout emit();

private:
  func::FuncOp beginFunction(StringRef suffix, size_t pointers, Type result);
  Value constant(Type type, int64_t value);
  Value offset(Value pointer, Type elementType, int64_t count);
  Value loadWord(Type type, Value words, int64_t number);
  void storeWord(Value value, Value words, int64_t number);
  Value locate(Value tensor, ValueRange frame);
  Value locateScratch(int64_t step, ValueRange frame, Value part);
  Value emitCall(int64_t step, ValueRange frame, Value weights,
                 std::optional<Part> part = std::nullopt);
  Value differs(Value status, int64_t other);
  Value settle(int64_t step, Value status, Value pending);
  void emitIf(Value condition, function_ref<void(Block *next)> then);
  Value chooseObserver(Value given);
  void emitObservation(int64_t step, ValueRange frame, Value observer);
  bool isStepwise() const { return network->hasAttr(nn::stepwiseAttrName); }
  void emitCalls(ValueRange frame);
  void emitChosenCall(ValueRange frame);
  func::FuncOp emitTraceAndInvoke();
  void emitRun(func::FuncOp invoke);
  LLVM::LLVMFuncOp emitTask(int64_t step);
  Value emitSharedCall(int64_t step, Value pool, Value job);
  func::FuncOp emitThreadedTrace();
  void emitThreadedInvoke(func::FuncOp trace);

  func::FuncOp network;
  ArrayRef<KernelCall> calls;
  StringRef prefix;
  const Target &target;
  const BufferPlan plan;
  ImplicitLocOpBuilder b;
  Type pointerType;
  LLVM::GlobalOp blob;
  LLVM::LLVMFuncOp idleObserver;
};
} // namespace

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

/// Each word is as wide as a pointer, whatever it holds.
Value EntryPointEmitter::loadWord(Type type, Value words, int64_t number) {
  return LLVM::LoadOp::create(b, type, offset(words, pointerType, number));
}

void EntryPointEmitter::storeWord(Value value, Value words, int64_t number) {
  LLVM::StoreOp::create(b, value, offset(words, pointerType, number));
}

/// A `frame` has the first few of the parameters of NAME_trace.
Value EntryPointEmitter::locate(Value tensor, ValueRange frame) {
  if (plan.tensorBuffers.contains(tensor))
    return offset(frame[Arena], b.getI8Type(),
                  plan.arena.offsets[plan.tensorBuffers.at(tensor)]);
  auto input = dyn_cast<BlockArgument>(tensor);
  return loadWord(pointerType, frame[input ? Inputs : Outputs],
                  input ? input.getArgNumber() : plan.outputNumbers.at(tensor));
}

Value EntryPointEmitter::locateScratch(int64_t step, ValueRange frame,
                                       Value part) {
  Value first = offset(frame[Arena], b.getI8Type(),
                       plan.arena.offsets[plan.scratchBuffers.at(step)]);
  if (!part)
    return first;
  return LLVM::GEPOp::create(
      b, pointerType,
      LLVM::LLVMArrayType::get(b.getI8Type(), plan.threadScratchBytes), first,
      part);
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

/// Returns the status. With no `part`, the call does all of the kernel.
Value EntryPointEmitter::emitCall(int64_t step, ValueRange frame, Value weights,
                                  std::optional<Part> part) {
  const KernelCall &call = calls[step];
  if (call.isShared() && !part)
    part = {constant(b.getI64Type(), 0), constant(b.getI64Type(), 1)};
  SmallVector<Value> operands;
  for (const KernelArgument &argument : call.arguments) {
    if (argument.kind == Kind::Tensor)
      operands.push_back(locate(argument.tensor, frame));
    else if (argument.kind == Kind::Weights)
      operands.push_back(offset(weights, b.getI8Type(), argument.bytes));
    else
      operands.push_back(
          locateScratch(step, frame, part ? part->number : Value()));
  }
  if (part)
    llvm::append_values(operands, part->number, part->count);
  return func::CallOp::create(b, call.callee, operands).getResult(0);
}

Value EntryPointEmitter::differs(Value status, int64_t other) {
  return LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, status,
                              constant(b.getI32Type(), other));
}

/// A fault ends the call, but NaN does so only after the last kernel, so that
/// an observer sees them all. Gives the status that is then pending.
Value EntryPointEmitter::settle(int64_t step, Value status, Value pending) {
  if (!calls[step].canFault)
    return pending;
  Value isFault = differs(status, 0);
  Value isUrgent = differs(status, static_cast<int64_t>(nn::Fault::NotFinite));
  emitIf(LLVM::AndOp::create(b, isFault, isUrgent),
         [&](Block *) { func::ReturnOp::create(b, status); });
  return LLVM::OrOp::create(b, pending, status);
}

/// A null one becomes a function that does nothing. A test at every step would
/// cost LLVM the square of their number.
Value EntryPointEmitter::chooseObserver(Value given) {
  if (!idleObserver) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(network);
    idleObserver = LLVM::LLVMFuncOp::create(
        b, "observe.nothing",
        LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                    {pointerType, b.getI32Type(), pointerType}),
        LLVM::Linkage::Internal);
    b.setInsertionPointToStart(idleObserver.addEntryBlock(b));
    LLVM::ReturnOp::create(b, ValueRange());
  }
  Value isGiven = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, given,
                                       LLVM::ZeroOp::create(b, pointerType));
  return LLVM::SelectOp::create(b, isGiven, given,
                                LLVM::AddressOfOp::create(b, idleObserver));
}

void EntryPointEmitter::emitObservation(int64_t step, ValueRange frame,
                                        Value observer) {
  LLVM::CallOp::create(
      b, idleObserver.getFunctionType(),
      ValueRange{observer, frame[Context], constant(b.getI32Type(), step),
                 locate(calls[step].kernel->getResult(0), frame)});
}

void EntryPointEmitter::emitCalls(ValueRange frame) {
  Value weights = LLVM::AddressOfOp::create(b, blob);
  Value observer =
      frame.size() > Observer ? chooseObserver(frame[Observer]) : Value();
  Value pending = constant(b.getI32Type(), 0);
  for (int64_t step = 0; step < std::ssize(calls); ++step) {
    pending = settle(step, emitCall(step, frame, weights), pending);
    if (observer)
      emitObservation(step, frame, observer);
  }
  func::ReturnOp::create(b, pending);
}

void EntryPointEmitter::emitChosenCall(ValueRange frame) {
  Type intType = b.getI32Type();
  Value weights = LLVM::AddressOfOp::create(b, blob);
  Value chosen = LLVM::LoadOp::create(
      b, intType, locate(network.getArguments().back(), frame));
  Block *entry = b.getInsertionBlock();
  SmallVector<int32_t> numbers;
  SmallVector<Block *> cases;
  auto beginBlock = [&] {
    return b.createBlock(entry->getParent(), entry->getParent()->end());
  };
  for (auto [step, call] : llvm::enumerate(calls)) {
    numbers.push_back(plan.outputNumbers.at(call.kernel->getResult(0)));
    cases.push_back(beginBlock());
    func::ReturnOp::create(b, emitCall(step, frame, weights));
  }
  Block *none = beginBlock();
  LLVM::UnreachableOp::create(b);
  b.setInsertionPointToEnd(entry);
  LLVM::SwitchOp::create(b, chosen, none, ValueRange(), numbers, cases,
                         SmallVector<ValueRange>(cases.size()));
}

/// NAME_invoke makes its own calls, so that a linker can drop NAME_trace.
func::FuncOp EntryPointEmitter::emitTraceAndInvoke() {
  b.setInsertionPoint(network);
  blob = LLVM::GlobalOp::create(b, LLVM::LLVMArrayType::get(b.getI8Type(), 0),
                                /*isConstant=*/true, LLVM::Linkage::External,
                                (prefix + "_weights").str(), Attribute(),
                                abiAlignment);
  func::FuncOp trace = beginFunction("_trace", Context + 1, b.getI32Type());
  if (isStepwise())
    func::ReturnOp::create(
        b, func::CallOp::create(b, (prefix + "_invoke").str(), b.getI32Type(),
                                trace.getArguments().take_front(Observer))
               .getResults());
  else
    emitCalls(trace.getArguments());
  func::FuncOp invoke = beginFunction("_invoke", Outputs + 1, b.getI32Type());
  if (isStepwise())
    emitChosenCall(invoke.getArguments());
  else
    emitCalls(invoke.getArguments());
  return invoke;
}

void EntryPointEmitter::emitRun(func::FuncOp invoke) {
  int64_t tensors = network.getNumArguments() + network.getNumResults();
  func::FuncOp run = beginFunction("_run", 1 + tensors, b.getI32Type());
  Value list = LLVM::AllocaOp::create(b, pointerType, pointerType,
                                      constant(b.getI64Type(), tensors));
  for (int64_t i = 0; i < tensors; ++i)
    storeWord(run.getArgument(1 + i), list, i);
  auto call = func::CallOp::create(
      b, invoke,
      ValueRange{run.getArgument(Arena), list,
                 offset(list, pointerType, network.getNumArguments())});
  func::ReturnOp::create(b, call.getResults());
}

/// `void task(void *job, int part)`, for a pool to call.
LLVM::LLVMFuncOp EntryPointEmitter::emitTask(int64_t step) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(network);
  auto task = LLVM::LLVMFuncOp::create(
      b, "task." + std::to_string(step),
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                  {pointerType, b.getI32Type()}),
      LLVM::Linkage::Internal);
  b.setInsertionPointToStart(task.addEntryBlock(b));
  Value job = task.getArgument(0);
  SmallVector<Value> frame;
  for (TraceParameter parameter : {Arena, Inputs, Outputs})
    frame.push_back(loadWord(pointerType, job, parameter));
  auto widen = [&](Value number) -> Value {
    return LLVM::ZExtOp::create(b, b.getI64Type(), number);
  };
  Part part{widen(task.getArgument(1)),
            widen(loadWord(b.getI32Type(), job, Parts))};
  Value status =
      emitCall(step, frame, LLVM::AddressOfOp::create(b, blob), part);
  // Parts that fault all have the same status.
  if (calls[step].canFault)
    emitIf(differs(status, 0), [&](Block *next) {
      auto store = LLVM::StoreOp::create(
          b, status, offset(job, pointerType, Status), sizeof(int32_t));
      store.setOrdering(LLVM::AtomicOrdering::monotonic);
      LLVM::BrOp::create(b, next);
    });
  LLVM::ReturnOp::create(b, ValueRange());
  return task;
}

/// Returns the status.
Value EntryPointEmitter::emitSharedCall(int64_t step, Value pool, Value job) {
  Type intType = b.getI32Type();
  Value threads = loadWord(intType, pool, Threads);
  Value parts =
      LLVM::SMinOp::create(b, threads, constant(intType, calls[step].maxParts));
  storeWord(parts, job, Parts);
  auto call = LLVM::CallOp::create(
      b,
      LLVM::LLVMFunctionType::get(
          b.getType<LLVM::LLVMVoidType>(),
          {pointerType, pointerType, pointerType, intType}),
      ValueRange{loadWord(pointerType, pool, ParallelFor),
                 loadWord(pointerType, pool, PoolContext),
                 LLVM::AddressOfOp::create(b, emitTask(step)), job, parts});
  // RISC-V passes an int in a whole register.
  Attribute plain = b.getDictionaryAttr({});
  Attribute extended = b.getDictionaryAttr(
      b.getNamedAttr(LLVM::LLVMDialect::getSExtAttrName(), b.getUnitAttr()));
  call.setArgAttrsAttr(b.getArrayAttr({plain, plain, plain, extended}));
  return loadWord(intType, job, Status);
}

func::FuncOp EntryPointEmitter::emitThreadedTrace() {
  Type intType = b.getI32Type();
  func::FuncOp trace = beginFunction("_trace_threaded", Context + 2, intType);
  Value pool = trace.getArgument(0);
  ValueRange frame = trace.getArguments().drop_front();
  Value job = LLVM::AllocaOp::create(b, pointerType, pointerType,
                                     constant(b.getI64Type(), JobWords));
  auto runAloneIf = [&](LLVM::ICmpPredicate relation, Value left, Value right) {
    emitIf(LLVM::ICmpOp::create(b, relation, left, right), [&](Block *) {
      auto alone =
          func::CallOp::create(b, (prefix + "_trace").str(), intType, frame);
      func::ReturnOp::create(b, alone.getResults());
    });
  };
  runAloneIf(LLVM::ICmpPredicate::eq, pool,
             LLVM::ZeroOp::create(b, pointerType));
  Value threads = loadWord(intType, pool, Threads);
  runAloneIf(LLVM::ICmpPredicate::sle, threads, constant(intType, 1));

  for (TraceParameter parameter : {Arena, Inputs, Outputs})
    storeWord(frame[parameter], job, parameter);
  Value pending = constant(intType, 0);
  storeWord(pending, job, Status);
  Value observer = chooseObserver(frame[Observer]);
  Value weights = LLVM::AddressOfOp::create(b, blob);
  for (int64_t step = 0; step < std::ssize(calls); ++step) {
    Value status = calls[step].isShared() ? emitSharedCall(step, pool, job)
                                          : emitCall(step, frame, weights);
    pending = settle(step, status, pending);
    emitObservation(step, frame, observer);
  }
  func::ReturnOp::create(b, pending);
  return trace;
}

void EntryPointEmitter::emitThreadedInvoke(func::FuncOp trace) {
  func::FuncOp invoke =
      beginFunction("_invoke_threaded", Outputs + 2, b.getI32Type());
  SmallVector<Value> operands(invoke.getArguments());
  operands.resize(trace.getNumArguments(),
                  LLVM::ZeroOp::create(b, pointerType));
  func::ReturnOp::create(b,
                         func::CallOp::create(b, trace, operands).getResults());
}

ArenaLayout EntryPointEmitter::emit() {
  func::FuncOp invoke = emitTraceAndInvoke();
  if (!isStepwise())
    emitRun(invoke);
  if (target.isThreaded())
    emitThreadedInvoke(emitThreadedTrace());
  Type sizeType = b.getIntegerType(target.pointerBits);
  beginFunction("_arena_bytes", 0, sizeType);
  func::ReturnOp::create(b, constant(sizeType, plan.arena.bytes));
  return plan.arena;
}

ArenaLayout codegen::emitEntryPoints(func::FuncOp network,
                                     ArrayRef<KernelCall> calls,
                                     StringRef prefix, const Target &target) {
  return EntryPointEmitter(network, calls, prefix, target).emit();
}

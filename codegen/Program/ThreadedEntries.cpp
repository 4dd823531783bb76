//===- ThreadedEntries.cpp - The entry points that take a pool ------------===//

#include "codegen/Program/EntryBuilder.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using program::DispatchOp;

namespace {
/// The words that a threaded call gives its tasks.
enum JobWord : uint8_t { Arena, Inputs, Outputs, Parts, Status, JobWords };
/// The words of NAME_pool.
enum PoolWord : uint8_t { ParallelFor, PoolContext, Threads };
} // namespace

/// `void task(void *job, int part)`, for a pool to call.
static LLVM::LLVMFuncOp emitTask(EntryBuilder &b, DispatchOp dispatch,
                                 int64_t step) {
  OpBuilder::InsertionGuard guard(b);
  auto task =
      b.beginCallback("task." + Twine(step), {b.pointerType, b.intType});
  Value job = task.getArgument(0);
  Frame frame{b.loadWord(b.pointerType, job, Arena),
              b.loadWord(b.pointerType, job, Inputs),
              b.loadWord(b.pointerType, job, Outputs)};
  auto widen = [&](Value number) -> Value {
    return LLVM::ZExtOp::create(b, b.getI64Type(), number);
  };
  Value status = b.call(dispatch, frame,
                        ThreadPart{widen(task.getArgument(1)),
                                   widen(b.loadWord(b.intType, job, Parts))});
  // Parts that fault all have the same status.
  if (!dispatch.getFaults().empty())
    b.emitIf(b.differs(status, 0), [&](Block *next) {
      auto store = LLVM::StoreOp::create(b, status, b.locateWord(job, Status),
                                         sizeof(int32_t));
      store.setOrdering(LLVM::AtomicOrdering::monotonic);
      LLVM::BrOp::create(b, next);
    });
  LLVM::ReturnOp::create(b, ValueRange());
  return task;
}

/// Returns the status.
static Value callInPool(EntryBuilder &b, DispatchOp dispatch, int64_t step,
                        Value pool, Value job) {
  Value threads = b.loadWord(b.intType, pool, Threads);
  Value parts = LLVM::SMinOp::create(
      b, threads, b.constant(b.intType, dispatch.getThreads()));
  b.storeWord(parts, job, Parts);
  Type pointer = b.pointerType;
  auto call = LLVM::CallOp::create(
      b,
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                  {pointer, pointer, pointer, b.intType}),
      ValueRange{b.loadWord(pointer, pool, ParallelFor),
                 b.loadWord(pointer, pool, PoolContext),
                 LLVM::AddressOfOp::create(b, emitTask(b, dispatch, step)), job,
                 parts});
  // RISC-V passes an int in a whole register.
  Attribute plain = b.getDictionaryAttr({});
  Attribute extended = b.getDictionaryAttr(
      b.getNamedAttr(LLVM::LLVMDialect::getSExtAttrName(), b.getUnitAttr()));
  call.setArgAttrsAttr(b.getArrayAttr({plain, plain, plain, extended}));
  return b.loadWord(b.intType, job, Status);
}

std::array<func::FuncOp, 2> codegen::emitThreadedEntries(EntryBuilder &b,
                                                         func::FuncOp network,
                                                         func::FuncOp trace) {
  func::FuncOp threaded =
      b.beginEntry("trace_threaded", 1 + trace.getNumArguments());
  Value pool = threaded.getArgument(0);
  ValueRange rest = threaded.getArguments().drop_front();
  Value job = b.allocateWords(JobWords);
  auto runAloneIf = [&](LLVM::ICmpPredicate relation, Value left, Value right) {
    b.emitIf(LLVM::ICmpOp::create(b, relation, left, right),
             [&](Block *) { b.returnCall(trace, rest); });
  };
  runAloneIf(LLVM::ICmpPredicate::eq, pool,
             LLVM::ZeroOp::create(b, b.pointerType));
  Value threads = b.loadWord(b.intType, pool, Threads);
  runAloneIf(LLVM::ICmpPredicate::sle, threads, b.constant(b.intType, 1));

  for (JobWord word : {Arena, Inputs, Outputs})
    b.storeWord(rest[word], job, word);
  b.storeWord(b.constant(b.intType, 0), job, Status);
  const Frame frame{rest[Arena], rest[Inputs], rest[Outputs]};
  b.emitBody(network, frame, rest.take_back(2),
             [&](DispatchOp dispatch, int64_t step) {
               return dispatch.isThreaded()
                          ? callInPool(b, dispatch, step, pool, job)
                          : b.call(dispatch, frame);
             });

  func::FuncOp invoke =
      b.beginEntry("invoke_threaded", threaded.getNumArguments() - 2);
  SmallVector<Value> operands(invoke.getArguments());
  operands.append(2, LLVM::ZeroOp::create(b, b.pointerType));
  b.returnCall(threaded, operands);
  return {threaded, invoke};
}

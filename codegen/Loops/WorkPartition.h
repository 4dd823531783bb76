//===- WorkPartition.h - Divides a kernel's work among threads ------------===//
//
// A threaded kernel is called once by each thread, with scratch memory of its
// own. Each computes all that is held in scratch, and then its own elements of
// the result. Only the bounds of loops differ from one thread's code, so no bit
// does.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_LOOPS_WORKPARTITION_H
#define PQ_CODEGEN_LOOPS_WORKPARTITION_H

#include "codegen/Loops/Emitter.h"

namespace pq::codegen {

/// The tasks from `begin` up to `end`.
struct TaskRange {
  Lanes begin;
  Lanes end;
};

class WorkPartition {
public:
  WorkPartition(Emitter &emitter, mlir::Block &entry);

  /// Says that the code for the kernel's result starts here.
  void beginResult();

  /// Those of `count` tasks that fall to this thread. Each falls to just one.
  TaskRange divide(const Index &count);

  /// Says that this many threads would each find work.
  void noteTasks(int64_t count) { tasks = std::max(tasks, count); }

  /// Whether the code being emitted is within a parallel loop already.
  bool isInParallelLoop() const { return inParallelLoop; }
  void loop(const Index &count, llvm::function_ref<void(const Index &)> body);

  /// Call once the code is complete. Returns the most threads that it is worth
  /// running in; if there are several, `thread` and `threads` become the
  /// function's last parameters.
  int64_t finish();

private:
  double estimateCostSoFar() const;

  Emitter &emitter;
  mlir::Block &entry;
  /// Placeholders, until it is known whether threads pay.
  mlir::Value thread;
  mlir::Value threads;
  double repeatedCost = 0;
  int64_t tasks = 1;
  bool inParallelLoop = false;
};

/// As Emitter::loop, with each pass run by one thread. It is a plain loop if
/// `partition` is null, or within another parallel one.
void parallelLoop(Emitter &emitter, WorkPartition *partition,
                  const Index &count,
                  llvm::function_ref<void(const Index &)> body);

void runOnOneThread(Emitter &emitter, WorkPartition *partition,
                    llvm::function_ref<void()> body);

/// As Emitter::loops, making parallel the outermost loop that divides evenly.
/// It leaves that to `body` if a loop of `innerCount` passes there would do
/// better, or if all counts are 1.
void parallelLoops(Emitter &emitter, WorkPartition *partition,
                   const Domain &domain, llvm::function_ref<void(At)> body,
                   int64_t innerCount = 1);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_WORKPARTITION_H

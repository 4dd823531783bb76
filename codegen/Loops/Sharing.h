//===- Sharing.h - Divides a kernel's work among threads ------------------===//
//
// A shared kernel is called once for each of several parts, which may run at
// the same time and have scratch memory of their own. Each part computes all
// that is held in scratch, and then its own elements of the result. Only the
// bounds of loops differ from one thread's code, and so no bit does.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_LOOPS_SHARING_H
#define PQ_CODEGEN_LOOPS_SHARING_H

#include "codegen/Loops/Emitter.h"

namespace pq::codegen {

/// The pieces of work from `begin` up to `end`.
struct PieceRange {
  Lanes begin;
  Lanes end;
};

class Sharing {
public:
  Sharing(Emitter &emitter, mlir::Block &entry);

  /// Says that the code for the kernel's result starts here.
  void beginResult();

  /// Those of `count` pieces that fall to this part. Each falls to just one.
  PieceRange divide(int64_t count);

  /// Says that this many parts would each find work.
  void notePieces(int64_t count) { pieces = std::max(pieces, count); }

  /// Whether the code being emitted is within one part's share already.
  bool isWithinShare() const { return withinShare; }
  void loop(int64_t count, llvm::function_ref<void(const Index &)> body);

  /// Call once the code is complete. Returns the most parts that it is worth
  /// running in; if there are several, `part` and `parts` become the function's
  /// last parameters.
  int64_t finish();

private:
  double estimateCostSoFar() const;

  Emitter &emitter;
  mlir::Block &entry;
  /// Placeholders, until it is known whether sharing pays.
  mlir::Value part;
  mlir::Value parts;
  double repeatedCost = 0;
  int64_t pieces = 1;
  bool withinShare = false;
};

/// As Emitter::loop, with each pass run by one part. It is a plain loop if
/// `sharing` is null, or within another shared one.
void shareLoop(Emitter &emitter, Sharing *sharing, int64_t count,
               llvm::function_ref<void(const Index &)> body);

void giveToOnePart(Emitter &emitter, Sharing *sharing,
                   llvm::function_ref<void()> body);

/// As Emitter::loops, sharing the outermost loop that divides about evenly. It
/// leaves that to `body` if a loop of `innerCount` passes there would do
/// better, or if all counts are 1.
void shareLoops(Emitter &emitter, Sharing *sharing,
                llvm::ArrayRef<int64_t> counts,
                llvm::function_ref<void(llvm::ArrayRef<Index>)> body,
                int64_t innerCount = 1);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_SHARING_H

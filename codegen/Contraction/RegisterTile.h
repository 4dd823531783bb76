//===- RegisterTile.h - The microkernel of every product ------------------===//

#ifndef PQ_CODEGEN_CONTRACTION_REGISTERTILE_H
#define PQ_CODEGEN_CONTRACTION_REGISTERTILE_H

#include "codegen/Loops/Emitter.h"

namespace pq::codegen {

struct TileShape {
  const DotProduct &dot;
  /// The sums of a row. They are rounded up to whole registers.
  int64_t columns;
  /// The sums in one register.
  int64_t lanes;
  /// Whether each column has inputs of its own.
  bool isDepthwise = false;
};

/// Where a row's inputs start. Rows with one pointer share a register for it.
struct TileRow {
  Buffer inputs;
  int64_t offset = 0;
};

/// Rows of sums in registers. A step multiplies each row's inputs by the same
/// weights, with one of the target's dot products.
class RegisterTile {
public:
  /// The sums start from zero,
  /// unless `initial` has them, as [row][register].
  RegisterTile(Emitter &emitter, TileShape shape, llvm::ArrayRef<TileRow> rows,
               llvm::ArrayRef<Lanes> initial = {});

  /// Adds `count` steps, whose inputs follow one another from `offset` into
  /// each row. `loadWeights` gives one step's, a register at a time.
  void
  addSteps(const Index &offset, int64_t count,
           llvm::function_ref<llvm::SmallVector<Lanes>(int64_t)> loadWeights);

  /// The same in a loop, which `isUnrolled` as the machine prefers.
  void addLoopOfSteps(
      const Index &offset, const Index &count,
      llvm::function_ref<llvm::SmallVector<Lanes>(const Index &)> loadWeights,
      bool isUnrolled = true);

  /// As [row][register].
  llvm::SmallVector<Lanes> readSums();

private:
  void addMatrixSteps(
      const Index &offset, int64_t count,
      llvm::function_ref<llvm::SmallVector<Lanes>(int64_t)> loadWeights);
  void addSpreadStep(const Index &offset, llvm::ArrayRef<Lanes> columns);
  void
  addUnsignedStep(const Index &offset,
                  llvm::function_ref<llvm::SmallVector<Lanes>()> loadWeights);
  void exchangeHalves(llvm::MutableArrayRef<Lanes> tile);
  Lanes multiplyAdd(Lanes input, Lanes column, Lanes sum);
  llvm::SmallVector<Lanes> arrangeWeights(llvm::ArrayRef<Lanes> weights);
  llvm::SmallVector<Lanes> loadInputs(Buffer row, const Index &first,
                                      int64_t step, int64_t count);
  /// Depthwise products are not summed in pairs, so each is paired with a zero.
  bool pairsWithZero() const { return isDepthwise && dot.isLaneDot(); }
  /// A whole register of int16 then goes to the sums of its even lanes, and to
  /// those of its odd.
  bool splitsByParity() const { return pairsWithZero() && registers == 2; }

  Emitter &emitter;
  const DotProduct &dot;
  bool isDepthwise;
  int64_t lanes;
  /// In one row.
  int64_t registers;
  /// Where rows go in pairs, an odd one comes twice.
  llvm::SmallVector<TileRow> rows;
  int64_t givenRows;
  llvm::SmallVector<Buffer> sums;
  /// The sum of the row's inputs, which cancels the weights' zero point.
  Buffer inputTotal;
};

/// The most steps of one pass of a loop, such that they divide `count`.
int64_t chooseUnrolling(const VectorIsa &isa, int64_t count);

/// Loads `count` neighbouring elements as `dot` takes them.
Lanes loadOperand(Emitter &emitter, const DotProduct &dot, Buffer buffer,
                  const Index &first, int64_t count);

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_REGISTERTILE_H

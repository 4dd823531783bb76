//===- DotProducts.h - One step of a tile, in a machine's instructions ----===//

#ifndef PQ_CODEGEN_CONTRACTION_DOTPRODUCTS_H
#define PQ_CODEGEN_CONTRACTION_DOTPRODUCTS_H

#include "codegen/Contraction/ContractionPlan.h"
#include "codegen/Loops/Emitter.h"

namespace pq::codegen {

/// The sums of a tile, in variables.
class DotProducts {
public:
  /// Starts from zero, with `columns` sums for each window.
  DotProducts(Emitter &emitter, const ContractionPlan &plan,
              llvm::ArrayRef<Buffer> windows, int64_t columns);

  /// Adds `count` steps, whose inputs follow one another from `offset` into
  /// each window.
  void
  addSteps(const Index &offset, int64_t count,
           llvm::function_ref<llvm::SmallVector<Lanes>(int64_t)> loadWeights);

  /// As [window][register].
  llvm::SmallVector<Lanes> readSums();

private:
  Lanes multiplyAdd(Lanes input, Lanes column, Lanes sum);
  llvm::SmallVector<Lanes> arrangeWeights(llvm::ArrayRef<Lanes> weights);
  llvm::SmallVector<Lanes> loadInputs(Buffer window, const Index &first,
                                      int64_t step, int64_t count);
  /// Depthwise products are not summed in pairs, so each is paired with a zero.
  bool pairsWithZero() const {
    return plan.shape.isDepthwise && plan.dot->isLaneDot();
  }
  /// A whole register of int16 then goes to the sums of its even lanes, and to
  /// those of its odd.
  bool splitsByParity() const { return pairsWithZero() && registers == 2; }

  Emitter &emitter;
  const ContractionPlan &plan;
  llvm::ArrayRef<Buffer> windows;
  /// In one row of the tile.
  int64_t registers;
  llvm::SmallVector<Buffer> sums;
};

/// Loads `count` neighbouring elements as the plan's dot product takes them.
Lanes loadOperand(Emitter &emitter, const ContractionPlan &plan, Buffer buffer,
                  const Index &first, int64_t count);

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_DOTPRODUCTS_H

//===- StagedOperand.h - Part of a tensor, as the core's posits -----------===//

#ifndef PQ_CODEGEN_CONTRACTION_STAGEDOPERAND_H
#define PQ_CODEGEN_CONTRACTION_STAGEDOPERAND_H

#include "codegen/Elements/Evaluator.h"
#include "dialect/Posit/IR/PositDialect.h"

namespace pq::codegen {

/// Scratch memory from which posit registers can be loaded. Stored posits are
/// widened into it. Any other float is split into a few parts: a posit, then a
/// posit for what that missed, and so on. Their unit is a power of two that
/// follows the largest element. Where the format's range allows, all are
/// addends with one unit, and share a sum. Otherwise each is a term of its own.
class StagedOperand {
public:
  /// `isStored` says that evaluateCoreCode can read `tensor`. `bits` is the
  /// least precision of a split element, relative to the largest.
  StagedOperand(mlir::Value tensor, bool isStored, int64_t size,
                Evaluator &evaluator, int bits);

  /// `fill` must `set` or `clear` every place.
  void stage(llvm::function_ref<void()> fill);
  void set(const Index &place, const Index &offsetInTensor);
  void clear(const Index &place);

  int64_t getTerms() const { return terms; }
  int64_t getAddends() const { return addends; }
  Buffer getCodes(const Index &part, const Index &place);
  /// Only for a tensor that is split.
  Lanes getUnit(const Index &term) { return emitter.load(units, term); }

private:
  void split();

  mlir::Value tensor;
  bool isStored;
  int64_t size;
  Evaluator &evaluator;
  Emitter &emitter;
  posit::PositType core;
  /// One of the two is 1.
  int64_t terms = 1;
  int64_t addends = 1;
  /// [part][place]
  Buffer codes;
  Buffer values;
  Buffer units;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_STAGEDOPERAND_H

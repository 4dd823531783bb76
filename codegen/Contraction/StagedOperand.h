//===- StagedOperand.h - Part of a tensor, as the core's posits -----------===//

#ifndef PQ_CODEGEN_CONTRACTION_STAGEDOPERAND_H
#define PQ_CODEGEN_CONTRACTION_STAGEDOPERAND_H

#include "codegen/Elements/Evaluator.h"
#include "dialect/Posit/IR/PositDialect.h"

namespace pq::codegen {

/// Scratch memory from which posit registers can be loaded. Stored posits are
/// widened into it. Any other float is split into a few terms: a posit, then a
/// posit for what that missed, and so on. Each term has a power of two for its
/// unit, which follows the largest element.
class StagedOperand {
public:
  /// `isStored` says that evaluateCoreCode can read `tensor`.
  StagedOperand(mlir::Value tensor, bool isStored, int64_t size,
                Evaluator &evaluator);

  /// `fill` must `set` or `clear` every place.
  void stage(llvm::function_ref<void()> fill);
  void set(const Index &place, const Index &offsetInTensor);
  void clear(const Index &place);

  int64_t getTerms() const { return terms; }
  Buffer getCodes(const Index &term, const Index &place);
  /// Only for a tensor that is split.
  Lanes getUnit(const Index &term) { return emitter.load(units, term); }

  /// The least precision of a split element, relative to the largest.
  static constexpr int splitBits = 15;

private:
  void split();

  mlir::Value tensor;
  bool isStored;
  int64_t size;
  Evaluator &evaluator;
  Emitter &emitter;
  posit::PositType core;
  int64_t terms;
  /// [term][place]
  Buffer codes;
  Buffer values;
  Buffer units;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_STAGEDOPERAND_H

//===- QuireSum.h - A sum in the core's one quire -------------------------===//

#ifndef PQ_CODEGEN_ELEMENTS_QUIRESUM_H
#define PQ_CODEGEN_ELEMENTS_QUIRESUM_H

#include "codegen/Elements/KernelMemory.h"
#include "dialect/Posit/IR/PositDialect.h"

namespace pq::codegen {

/// Marks a posit.quire_round whose sum cannot lie beyond maxpos.
inline constexpr llvm::StringLiteral inRangeAttrName = "posit.in_range";

/// The posits that the target's hardware computes in.
posit::PositType getCoreType(Emitter &emitter);

/// Emits the ops of one sum, from clearing the quire to reading it. Nothing in
/// between may open another.
class QuireSum {
public:
  explicit QuireSum(Emitter &emitter);

  /// Takes two codes of the core's format, as integers of any width.
  void multiplyAdd(Lanes left, Lanes right);

  /// As the emitter's loops, for a body that adds to this sum.
  void loop(const Index &count, llvm::function_ref<void(const Index &)> body);
  void loops(const Domain &counts, llvm::function_ref<void(At)> body);
  void unrolledLoop(const Index &length,
                    llvm::function_ref<void(const Index &)> body);

  /// The sum as an f32, with 4 bits more than the core's posits have, and at
  /// least `minBits`. It may lie outside their range. NaR gives NaN.
  Lanes read(KernelMemory &memory, int minBits = 0);

private:
  struct Reading {
    Lanes value;
    /// Otherwise the quire holds the rest.
    Lanes isComplete;
  };

  /// The code, as an i32.
  Lanes round(bool isInRange = false);
  Reading readFineTerms(KernelMemory &memory, int bits);

  Emitter &emitter;
  posit::PositType type;
  mlir::Value quire;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_QUIRESUM_H

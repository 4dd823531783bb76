//===- Uses.h - The precision that each tensor's uses need ----------------===//

#ifndef PQ_QUANTIZER_ANALYSIS_USES_H
#define PQ_QUANTIZER_ANALYSIS_USES_H

#include "quantizer/Analysis/Facts.h"

namespace pq::quantizer {

inline constexpr unsigned narrowWidth = 8;
inline constexpr unsigned middleWidth = 12;
inline constexpr unsigned wideWidth = 16;
/// Stands for fp32 among the widths that the quantizer chooses.
inline constexpr unsigned floatWidth = 32;

/// The least width that a tensor can do with.
struct Need {
  unsigned width = 0;
  /// A clause for the user, as in "it is an angle".
  llvm::StringRef reason = {};
};

/// A backward analysis of what each value is used for. It needs no data, since
/// calibration may be absent, or may never show the mask, the far position or
/// the quiet sound on which a use depends.
class UseAnalysis {
public:
  explicit UseAnalysis(mlir::func::FuncOp network);

  const FactAnalysis &getFactAnalysis() const { return facts; }
  Facts getFacts(mlir::Value tensor) const { return facts.get(tensor); }

  /// Whether `tensor` reaches a softmax through elementwise ops and views.
  bool feedsSoftmax(mlir::Value tensor) const;

  /// The same for an output.
  bool reachesOutput(mlir::Value tensor) const;

  /// Whether `tensor` passes a huge constant on to a softmax.
  bool isMask(mlir::Value tensor) const;

  /// Whether a logarithm turns the loudness of an input into an offset, which
  /// the layers after it see however quiet the input is.
  bool takesLogOfLevel() const { return hasLogOfLevel; }

  /// Whether it measures how far a learned value is from another. The two may
  /// be far nearer than any pair of the samples.
  bool measuresDistance() const { return hasDistance; }

  /// Whether a trained layer's result is rounded, or is an angle, so that the
  /// noise of all the layers counts in full.
  bool needsFineLayers() const { return hasFineUse; }

  /// What a weight or an activation needs, whatever format is named.
  Need getNeed(mlir::Value tensor) const;

  /// The width that a tensor is given by default where no samples can show that
  /// less would do.
  unsigned getUncalibratedWidth(mlir::Value tensor) const;

private:
  /// A set of the bits that Uses.cpp lists.
  using Uses = unsigned;

  void mark(mlir::Value value, Uses added);
  void visitTerms(mlir::Operation *op, Uses result);
  void visitComparison(mlir::Operation *op);
  void visitScalar(mlir::Operation *op, Uses result);
  void visitContraction(mlir::Operation *op, Uses result);
  void visitBody(mlir::Operation *parent, Uses result);
  void visit(mlir::Operation *op);
  void findPinned(mlir::func::FuncOp network);

  FactAnalysis facts;
  bool hasLogOfLevel = false;
  bool hasDistance = false;
  bool hasFineUse = false;
  llvm::DenseMap<mlir::Value, Uses> uses;
  /// The tensors that stay fp32 for the sake of an exact or an unrounded map.
  llvm::DenseSet<mlir::Value> exact;
  llvm::DenseSet<mlir::Value> unrounded;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_ANALYSIS_USES_H

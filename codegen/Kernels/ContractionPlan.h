//===- ContractionPlan.h - How a contraction is computed ------------------===//
//
// The input is decoded one band of rows at a time, and the weights one panel of
// output channels at a time. A tile of registers sums a few positions of the
// band against the panel.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_KERNELS_CONTRACTIONPLAN_H
#define PQ_CODEGEN_KERNELS_CONTRACTIONPLAN_H

#include "codegen/Kernels/ContractionShape.h"
#include "codegen/VectorIsa.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/Posit/IR/PositDialect.h"

namespace pq::codegen {

/// Constant weights, which are packed ahead of time.
struct PackedWeights {
  nn::ConstantData data;
  /// Null for FP32 weights.
  posit::PositType posit = {};
  /// One for all output channels, or one for each; applied to the sums.
  mlir::Value scale = {};
};

/// Input channels that are summed together. An integer sum needs several where
/// the parts of the input differ in scale, or where one sum might overflow.
struct Segment {
  int64_t firstChannel = 0;
  int64_t channels = 0;
  /// What 1 in an integer sum is worth, before the weights' scale.
  float unit = 1;

  /// The sum goes in runs over neighbours in memory, each some steps long.
  int64_t tapsPerRun = 1;
  int64_t stepsPerRun = 0;
  int64_t firstStep = 0;
};

struct ContractionPlan {
  static ContractionPlan of(mlir::Operation *contraction, const VectorIsa &isa);

  ContractionShape shape;
  /// Absent if the second operand is computed at run time.
  std::optional<PackedWeights> weights;
  /// Whether both operands are int16 counts of minpos, summed exactly in int32.
  bool isExact = false;
  llvm::SmallVector<Segment, 1> segments;
  /// The steps of all segments.
  int64_t steps = 0;

  int64_t panelWidth = 0;
  /// The outputs along the first axis that one band has.
  int64_t bandRows = 0;
  int64_t tileRows = 0;

  /// The products that one step adds to each sum.
  int64_t getDepth() const { return isExact ? 2 : 1; }
  nn::Shape getBandShape() const;
  int64_t getBandPositions() const;
  /// Whether tiles read the packed weights themselves: FP32 needs no decoding,
  /// and a lone tile would not reuse a decoded panel.
  bool readsWeightsInPlace() const;
};

/// Lays the weights out as [group][panel][step][column][depth]. The last panel
/// of a group is as narrow as its channels.
void packWeights(const ContractionPlan &plan, llvm::MutableArrayRef<char> out);

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_CONTRACTIONPLAN_H

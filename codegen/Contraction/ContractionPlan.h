//===- ContractionPlan.h - How a contraction is computed ------------------===//
//
// The input is decoded one band of rows at a time, and the weights one panel of
// output channels at a time. A tile of registers sums a few positions of the
// band against the panel.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_CONTRACTION_CONTRACTIONPLAN_H
#define PQ_CODEGEN_CONTRACTION_CONTRACTIONPLAN_H

#include "codegen/Contraction/ContractionShape.h"
#include "codegen/Target/Target.h"
#include "codegen/Target/VectorIsa.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/Posit/IR/PositDialect.h"

namespace pq::codegen {

/// Scales that change along the input channels, and so cannot wait for the
/// whole sum.
struct GroupScales {
  nn::ConstantData data;
  /// The input channels that share a scale.
  int64_t channels;
  /// How far apart the scales of neighbouring output channels and groups are.
  int64_t outputStride;
  int64_t groupStride;
};

/// Constant weights, which are packed ahead of time.
struct PackedWeights {
  mlir::Value tensor;
  nn::ConstantData data;
  /// Null for FP32 weights.
  posit::PositType posit = {};
  /// One for all output channels, or one for each; applied to the sums.
  mlir::Value scale = {};
  /// In place of `scale`.
  std::optional<GroupScales> groupScales = std::nullopt;

  /// Each code's count of minpos, by its low bits. NaR's is INT32_MAX.
  std::vector<int64_t> tabulateCounts() const;
};

/// Input channels that are summed together. There are several where the weights
/// differ in scale, and for an integer sum also where the parts of the input
/// do, or where one sum might overflow.
struct Segment {
  int64_t firstChannel = 0;
  int64_t channels = 0;
  /// What 1 in an integer sum is worth, before the weights' scale.
  float unit = 1;
  /// This many such segments follow one another, and share one loop's code.
  int64_t repeats = 1;

  /// The sum goes in runs over neighbours in memory, each some steps long.
  int64_t tapsPerRun = 1;
  int64_t stepsPerRun = 0;
  int64_t stepsPerRepeat = 0;
  int64_t firstStep = 0;
};

/// The bits of a magnitude in an input that is rounded to int16.
inline constexpr int roundedInputBits = 15;

struct ContractionPlan {
  /// Takes the cheapest of the target's rows that admits the layer, and bands
  /// that keep its scratch memory within a limit, if any do.
  static ContractionPlan choose(mlir::Operation *contraction,
                                const Target &target,
                                int64_t scratchLimit = INT64_MAX);
  /// Only the shape and the weights.
  static ContractionPlan describe(mlir::Operation *contraction);
  /// Works out the steps, once the row and the segments are known.
  void layOutSteps();

  ContractionShape shape;
  /// Absent if the second operand is computed at run time.
  std::optional<PackedWeights> weights;
  /// A row of the target's table. It gives the operands' and the sums' types.
  const DotProduct *dot = nullptr;
  /// Whether the input is no narrow posit, and is rounded to counts of a unit
  /// that its largest element sets: a power of two for the whole tensor under
  /// posit arithmetic, and otherwise a float for each position.
  bool roundsInput = false;
  llvm::SmallVector<Segment, 1> segments;
  /// Those of a rounded input: 8 or 16.
  int64_t inputBits = roundedInputBits + 1;
  /// What the band adds to each count, so that it fits the row's input type.
  int64_t zeroPoint = 0;
  /// The least and the greatest count of the input. Only planning knows them.
  std::pair<int64_t, int64_t> inputRange;
  /// The side of Winograd's tile of outputs, or 0 for plain sums.
  int64_t winograd = 0;
  /// The equal parts of each segment that Winograd's tiles sum apart.
  int64_t parts = 1;
  /// The steps of all segments.
  int64_t steps = 0;
  /// The channels of a position in the band, with any that align its words.
  int64_t bandChannels = 0;
  /// Whether the sums stay integers until they are whole. A rounded input then
  /// has a power of two as its unit.
  bool endsInIntegers = false;

  int64_t panelWidth = 0;
  /// The outputs along the first axis that one band has.
  int64_t bandRows = 0;
  int64_t tileRows = 0;
  /// The neighbouring columns whose sums share a register.
  int64_t tileLanes = 0;

  /// The products that one step adds to each sum.
  int64_t getDepth() const { return shape.isDepthwise ? 1 : dot->depth; }
  int64_t countRegisters(int64_t columns) const {
    return llvm::divideCeilSigned(columns, tileLanes);
  }
  /// The columns whose sums are finished together. Where sums are scalars and
  /// the epilogue is not, those are several panels.
  int64_t getBlockWidth() const;
  bool hasAtMostSums(size_t count) const {
    return segments.size() <= count &&
           llvm::all_of(segments,
                        [](const Segment &each) { return each.repeats == 1; });
  }

  /// Null unless the weights have them.
  const GroupScales *getGroupScales() const {
    return weights && weights->groupScales ? &*weights->groupScales : nullptr;
  }
  /// Whether tiles take the weights from panels that were packed beforehand.
  bool packsWeights() const { return weights && !dot->sumsLimbs(); }
  /// Whether the panels hold counts, which take no more room than the codes.
  bool packsCounts() const {
    return dot->weight.bits == CHAR_BIT &&
           weights->posit.getWidth() == CHAR_BIT;
  }
  int64_t countPackedWeights() const {
    return shape.groups * shape.outputChannels * steps * getDepth();
  }
  /// Roughly the scratch memory of its band, its sums and a decoded panel.
  int64_t estimateScratch() const;
  /// The time of one of the layer's multiply-adds, in the unit of a row's cost.
  double estimateCost(const VectorIsa &isa) const;

  /// The neighbouring positions of a band whose windows lie evenly apart.
  int64_t getEvenRun() const;

  /// Whether each tile keeps within one such run, and so needs one pointer.
  bool tilesEachRun() const;

  /// The rows for which a band's register tiles are run.
  int64_t countTiledRows() const;

  nn::Shape getBandShape() const;
  int64_t getBandPositions() const;
  /// Whether tiles read the packed weights themselves: FP32 and counts need no
  /// decoding, and a lone tile would not reuse a decoded panel.
  bool readsWeightsInPlace() const;
};

/// What `estimateCost` would be for a contraction of 8-bit posits that is not
/// yet quantized, if its input's counts span so many values.
double foreseeCost(mlir::Operation *contraction, const VectorIsa &isa,
                   int64_t inputSpan, bool hasByteWeights);

/// Lays the weights out as [group][panel][step][column][depth]. The last panel
/// of a group is as narrow as its channels. Each weight takes `width` bits.
void packWeights(const ContractionPlan &plan, int64_t width,
                 llvm::MutableArrayRef<char> out);

/// What the sums must start from, to cancel the zero point, as
/// [segment][repeat][output channel]. A panel of zeros follows.
std::vector<int32_t> findInitialSums(const ContractionPlan &plan);

/// Lays the scales out to match, as [group][panel][scale group][column].
std::vector<float> packGroupScales(const ContractionPlan &plan,
                                   const GroupScales &scales);

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_CONTRACTIONPLAN_H

//===- Packing.cpp - Weights in the order of a plan's tiles ---------------===//

#include "codegen/Contraction/ContractionPlan.h"
#include "codegen/Contraction/ExactSums.h"
#include "codegen/Elements/BitPacking.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// For each step and depth, the weight's offset within its output channel, or
/// -1 for a zero that pads.
static std::vector<int64_t> listSources(const ContractionPlan &plan) {
  std::vector<int64_t> sources;
  auto append = [&](const Segment &segment, int64_t first) {
    for (int64_t tap = 0; tap < plan.shape.getTaps(); ++tap) {
      for (int64_t channel : llvm::seq(first, first + segment.channels))
        sources.push_back((channel * plan.shape.weightInputStride) + tap);
      if ((tap + 1) % segment.tapsPerRun == 0)
        sources.resize(llvm::alignTo(sources.size(), plan.getDepth()), -1);
      else
        sources.resize(sources.size() + plan.bandChannels - segment.channels,
                       -1);
    }
  };
  for (const Segment &segment : plan.segments)
    for (int64_t repeat = 0; repeat < segment.repeats; ++repeat)
      append(segment, segment.firstChannel + (repeat * segment.channels));
  // The even bytes of a word meet the first pair of inputs.
  if (plan.dot->takesWords() && plan.dot->widensWeights())
    for (size_t first = 0; first < sources.size(); first += plan.getDepth())
      std::swap(sources[first + 1], sources[first + 2]);
  return sources;
}

/// Visits each panel's `rows` in turn, and the output channels within each row.
template <typename Visitor>
static void forEachInPanels(const ContractionPlan &plan, int64_t rows,
                            Visitor visit) {
  const ContractionShape &shape = plan.shape;
  int64_t first = 0;
  while (first < shape.groups * shape.outputChannels) {
    int64_t width = std::min(
        plan.panelWidth, shape.outputChannels - (first % shape.outputChannels));
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = first; column < first + width; ++column)
        visit(row, column);
    first += width;
  }
}

template <typename Element>
static void packAs(const ContractionPlan &plan, const PackedWeights &weights,
                   int64_t width, MutableArrayRef<char> out) {
  BitWriter writer(out, width);
  std::vector<int64_t> sources = listSources(plan);
  int64_t depth = plan.getDepth();
  std::vector<int64_t> counts;
  if (plan.packsCounts())
    counts = weights.tabulateCounts();
  auto convert = [&](Element code) -> int64_t {
    return counts.empty() ? code
                          : counts[code] + plan.dot->getWeightZeroPoint();
  };
  forEachInPanels(plan, plan.steps, [&](int64_t step, int64_t column) {
    int64_t first = column * plan.shape.weightOutputStride;
    for (int64_t source : ArrayRef(sources).slice(step * depth, depth))
      writer.write(
          source < 0 ? 0 : convert(weights.data.get<Element>(first + source)));
  });
}

void codegen::packWeights(const ContractionPlan &plan, int64_t width,
                          MutableArrayRef<char> out) {
  if (!plan.weights)
    return;
  const PackedWeights &weights = *plan.weights;
  switch (nn::getElementBytes(weights.data.getAttr().getElementType())) {
  case 1:
    return packAs<uint8_t>(plan, weights, width, out);
  case 2:
    return packAs<uint16_t>(plan, weights, width, out);
  default:
    return packAs<uint32_t>(plan, weights, width, out);
  }
}

std::vector<int32_t> codegen::findInitialSums(const ContractionPlan &plan) {
  std::vector<int32_t> initial;
  const std::vector<int64_t> counts = plan.weights->tabulateCounts();
  // These may wrap, and the sums then wrap back.
  for (const Segment &segment : plan.segments)
    for (int64_t sum : sumWeights(plan, segment, counts))
      initial.push_back(static_cast<int32_t>(-plan.zeroPoint * sum));
  initial.resize(initial.size() + plan.panelWidth);
  return initial;
}

std::vector<float> codegen::packGroupScales(const ContractionPlan &plan,
                                            const GroupScales &scales) {
  std::vector<float> packed;
  forEachInPanels(plan, plan.shape.getSummedChannels() / scales.channels,
                  [&](int64_t group, int64_t column) {
                    packed.push_back(
                        scales.data.get<float>((group * scales.groupStride) +
                                               (column * scales.outputStride)));
                  });
  return packed;
}

//===- Planner.h - Makes plans of any widths for a request ----------------===//

#ifndef PQ_QUANTIZER_CHOOSE_PLANNER_H
#define PQ_QUANTIZER_CHOOSE_PLANNER_H

#include "quantizer/Choose/Encoder.h"
#include "quantizer/Choose/Overrides.h"
#include "support/Advance.h"

#include <map>

namespace pq::quantizer {

/// One for each stored tensor. Only those of the free tensors matter.
using Widths = std::vector<unsigned>;

/// What a plan gives up for quicker products.
struct WindowChoices {
  /// For each tensor that keeps to a window, the counts that it spans.
  std::map<size_t, int64_t> spans;
  /// For each weight whose product is to round its input, the bits: 8 or 16.
  std::map<size_t, unsigned> inputBits;

  /// 0 for the whole range.
  int64_t getSpan(size_t tensor) const {
    const auto found = spans.find(tensor);
    return found == spans.end() ? 0 : found->second;
  }
};

/// It remembers each entry, so plans that differ little cost little.
class Planner {
public:
  static llvm::Expected<std::unique_ptr<Planner>>
  create(const Inventory &inventory, const Statistics &statistics,
         const Request &request, std::vector<RequestedFormat> requested);

  /// Whether the width of a tensor is left to choose.
  bool isFree(size_t tensor) const;

  /// Whether the target takes posits of a width.
  bool holdsWidth(unsigned width) const {
    return !core || width <= core->format.width;
  }

  /// The nearest to each of the rising `widths` that a free tensor may have.
  std::vector<unsigned> limitWidths(size_t tensor,
                                    std::vector<unsigned> widths) const;

  /// The rising widths that a free tensor may have under no budget, but fp32.
  std::vector<unsigned> listDefaultWidths(size_t tensor) const;

  /// Whether samples showed how a tensor, or a weight's input, varies.
  bool isObserved(size_t tensor) const { return encoder.isObserved(tensor); }

  /// The bits that each element of a tensor has under `widths`.
  unsigned getWidth(size_t tensor, const Widths &widths) const;

  /// The tensor that `tensor` is stored like, which may be itself.
  size_t getLeader(size_t tensor) const { return leaders[tensor]; }

  /// Whether a weight, while it is narrow, lets its product round a wide input.
  bool roundsInput(size_t tensor) const { return inputRounders[tensor]; }

  const TimeCosts &getTimeCosts() const { return timeCosts; }

  /// About the noise of a tensor's own rounding at each of `widths`, as a share
  /// of its signal.
  std::vector<double> estimateNoise(size_t tensor,
                                    llvm::ArrayRef<unsigned> widths);

  /// The SQNR of a tensor's own rounding, outliers aside.
  std::optional<double> getBulkSqnr(size_t tensor, unsigned width) {
    return getEntry(tensor, width).bulkSqnr;
  }

  /// The factor by which a window raises the noise of a tensor's own
  /// rounding. Nothing if it can have none.
  std::optional<double> estimateWindowNoise(size_t tensor, unsigned width,
                                            int64_t span);

  /// The factor by which rounding the input of a weight's product to bytes
  /// exceeds the noise of that weight. Nothing if the input must stay.
  std::optional<double> estimateByteInputNoise(size_t weight, unsigned width);

  /// They apply to all later plans.
  void setWindows(WindowChoices chosen) { windows = std::move(chosen); }

  Plan makePlan(const Widths &widths, const Advance &advance = ignoreAdvance);

  const Encoder &getEncoder() const { return encoder; }

  /// Gives the entry of a weight other codes and scales, in the same format.
  void refit(size_t tensor, TensorPlan &entry, const Aim &aim);

private:
  struct Entry {
    TensorPlan plan;
    std::optional<double> bulkSqnr;
  };

  Planner(const Inventory &inventory, const Statistics &statistics,
          const Request &request, std::vector<RequestedFormat> requested);

  void meetNeed(size_t tensor);
  bool isPosit(size_t tensor) const;
  bool isPlainIfWide(size_t tensor) const;
  bool hasNamedInput(size_t weight) const;
  std::vector<Grid> listGrids(size_t tensor, unsigned width,
                              int64_t span = 0) const;
  TensorPlan startEntry(size_t tensor) const;
  Entry planWeight(size_t tensor, unsigned width, const Aim *aim = nullptr);
  Entry planActivation(size_t tensor, unsigned width);
  const Entry &getEntry(size_t tensor, unsigned width);

  const Inventory &inventory;
  Encoder encoder;
  Rounding rounding;
  std::optional<Core> core;
  TimeCosts timeCosts;
  std::vector<RequestedFormat> requested;
  /// The least width of each tensor, where that overrules the request.
  std::vector<Need> needs;
  std::vector<size_t> leaders;
  std::vector<bool> inputRounders;
  WindowChoices windows;
  /// By tensor, width, and the span of its window.
  std::map<std::tuple<size_t, unsigned, int64_t>, Entry> entries;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_CHOOSE_PLANNER_H

//===- Frontier.h - Widths, in the order that they pay --------------------===//

#ifndef PQ_QUANTIZER_CHOOSE_FRONTIER_H
#define PQ_QUANTIZER_CHOOSE_FRONTIER_H

#include "quantizer/Choose/Costs.h"

namespace pq::quantizer {

/// What a plan may take, by the frontier's own reckoning.
struct Allowance {
  int64_t weightBytes = INT64_MAX;
  /// Of the activations that are live at once.
  int64_t liveBytes = INT64_MAX;
};

/// Starts each free tensor at its narrowest, and lists the steps that widen
/// one, by the noise that they remove for their cost in bytes and time.
class Frontier {
public:
  struct Step {
    size_t tensor;
    unsigned from;
    unsigned to;
    /// The outputs' noise that it removes, as a share of their signal.
    double gain;
    /// What it adds, as a share of the network's weights or of its time.
    double cost;
  };

  /// `noises` are the outputs' when each tensor is `narrowWidth` wide, and
  /// `choices` the rising widths that each may have.
  Frontier(const Inventory &inventory, Planner &planner,
           llvm::ArrayRef<double> noises,
           llvm::ArrayRef<std::vector<unsigned>> choices);

  llvm::ArrayRef<Step> getSteps() const { return steps; }

  /// Takes each of the first `count` steps that `allowance` has room for.
  Widths walk(size_t count, const Allowance &allowance) const;

  Allowance measure(const Widths &widths) const;

private:
  /// The kernels during which an activation is in memory.
  struct Lifetime {
    size_t first = 0;
    size_t last = 0;
  };

  void findLifetimes();
  void addSteps(size_t tensor, llvm::ArrayRef<unsigned> widths,
                llvm::ArrayRef<double> noises);
  int64_t getBytes(size_t tensor, unsigned width) const;
  std::vector<int64_t> getLiveBytes(const Widths &widths) const;

  const Inventory &inventory;
  const Planner &planner;
  Costs costs;
  Widths narrowest;
  std::vector<Step> steps;
  std::vector<Lifetime> lifetimes;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_CHOOSE_FRONTIER_H

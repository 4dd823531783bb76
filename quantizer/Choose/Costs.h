//===- Costs.h - What a tensor's width costs ------------------------------===//

#ifndef PQ_QUANTIZER_CHOOSE_COSTS_H
#define PQ_QUANTIZER_CHOOSE_COSTS_H

#include "quantizer/Choose/Planner.h"

namespace pq::quantizer {

class Costs {
public:
  Costs(const Inventory &inventory, const Planner &planner);

  /// What widening a tensor adds, as a share of the network's weights or of its
  /// time. It is positive.
  double getCost(size_t tensor, unsigned from, unsigned to) const {
    return getCost(tensor, to) - getCost(tensor, from);
  }

private:
  double getCost(size_t tensor, unsigned width) const;

  const Inventory &inventory;
  /// The share of the time that is added if a tensor leaves the fast formats.
  std::vector<double> timeShares;
  double totalWeights = 1;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_CHOOSE_COSTS_H

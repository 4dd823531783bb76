//===- Dependents.h - The tensors whose range an input bears on -----------===//

#ifndef PQ_QUANTIZER_ANALYSIS_DEPENDENTS_H
#define PQ_QUANTIZER_ANALYSIS_DEPENDENTS_H

#include "quantizer/Analysis/Inventory.h"

namespace pq::quantizer {

/// The activations whose range depends on an input, and the weights that they
/// meet. A mask bears on none, and an index on none past the next norm.
std::vector<size_t> findDependents(const Inventory &inventory, unsigned input);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_ANALYSIS_DEPENDENTS_H

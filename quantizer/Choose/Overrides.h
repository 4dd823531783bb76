//===- Overrides.h - The format asked of each stored tensor ---------------===//

#ifndef PQ_QUANTIZER_CHOOSE_OVERRIDES_H
#define PQ_QUANTIZER_CHOOSE_OVERRIDES_H

#include "quantizer/Analysis/Inventory.h"
#include "quantizer/Plan/Request.h"

namespace pq::quantizer {

struct RequestedFormat {
  FormatRequest format;
  /// Whether an override gave the tensor's exact name.
  bool isByName = false;
};

/// One for each stored tensor. An override that matches nothing is an error.
llvm::Expected<std::vector<RequestedFormat>>
resolveFormats(const Inventory &inventory, const Request &request);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_CHOOSE_OVERRIDES_H

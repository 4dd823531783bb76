//===- Equalization.h - Equalizes channels by powers of two ---------------===//

#ifndef PQ_QUANTIZER_MEASURE_EQUALIZATION_H
#define PQ_QUANTIZER_MEASURE_EQUALIZATION_H

#include "quantizer/Analysis/Inventory.h"
#include "quantizer/Measure/ChannelSizes.h"
#include "quantizer/Measure/Histogram.h"

namespace pq::quantizer {

enum class Shifts : uint8_t {
  None,
  /// For formats whose error goes by their scale.
  Balanced,
  /// For formats whose error goes by each value's distance from the offset.
  Centred,
};

/// How one stored tensor's channels are treated.
struct Equalization {
  /// Along an activation's last axis, or a weight's input channels; or none.
  std::vector<int> shifts;
  /// How an activation enters its histogram: shifted, and with each channel
  /// counting as its errors do in the layers that read it.
  std::vector<Histogram::Channel> channels = {{}};
};

/// Takes and gives one element for each stored tensor. Weights have no sizes.
std::vector<Equalization>
equalizeChannels(const Inventory &inventory,
                 llvm::ArrayRef<std::optional<ChannelSizes>> sizes,
                 Shifts kind);

/// Gives shifts to each weight that has none, and whose input channels differ
/// by orders of magnitude, as where a scaler was folded in. It needs no data.
/// An activation that such a weight reads must take the opposite ones.
void addRowShifts(const Inventory &inventory,
                  llvm::MutableArrayRef<Equalization> equalizations,
                  bool mayShiftActivations);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_EQUALIZATION_H

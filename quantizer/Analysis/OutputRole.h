//===- OutputRole.h - What an output's values mean ------------------------===//

#ifndef PQ_QUANTIZER_ANALYSIS_OUTPUTROLE_H
#define PQ_QUANTIZER_ANALYSIS_OUTPUTROLE_H

#include <cstdint>

namespace pq::quantizer {

struct OutputRole {
  /// What each row of the last axis that is longer than 1 holds.
  enum class Row : uint8_t {
    /// Positions, anchors, values that were rescaled, or an integer that is no
    /// choice.
    Other,
    /// The outputs of a layer of weights: logits, or quantities.
    Units,
    /// A softmax over classes.
    Distribution,
    /// Scores that are known to be those of classes.
    Logits,
    /// The logits of the tokens that the model also reads.
    Tokens,
  };

  Row row = Row::Units;
  /// Whether some values come straight from a sigmoid or a softmax.
  bool hasProbabilities = false;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_ANALYSIS_OUTPUTROLE_H

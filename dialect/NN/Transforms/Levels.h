//===- Levels.h - Estimates what a channel holds, with no data ------------===//

#ifndef PQ_DIALECT_NN_TRANSFORMS_LEVELS_H
#define PQ_DIALECT_NN_TRANSFORMS_LEVELS_H

#include "dialect/NN/IR/NNOps.h"

#include <limits>
#include <vector>

namespace pq::nn {

/// What one channel of a tensor holds. The default is to know nothing.
struct Level {
  double centre = 0;
  /// A low and a high estimate of how far elements stray from the centre. They
  /// are good only for comparisons with a wide margin, except that `most` is 0
  /// only for a constant.
  double least = 0;
  double most = std::numeric_limits<double>::infinity();

  /// Unknown, where a number is not finite.
  static Level of(double centre, double least, double most);
  static Level ofConstant(double value) { return of(value, 0, 0); }

  /// That of a model's input, in whatever units it comes.
  static Level ofInput() { return {0, 1, 0x1p20}; }

  bool isConstant() const { return most == 0; }

  /// Covers the elements of both.
  Level merge(const Level &other) const;

  /// Covers the zeros of a padded window too, so that only 0 stays constant.
  Level pad() const { return {0, least, most + std::abs(centre)}; }

  /// That of a sum of `count` elements.
  Level sum(int64_t count) const;
};

/// One for each channel.
using Levels = std::vector<Level>;

Level mergeLevels(llvm::ArrayRef<Level> levels);

/// Takes equally many levels for each of the map's inputs, which are not none.
Levels mapLevels(MapOp map, llvm::ArrayRef<Levels> inputs);

} // namespace pq::nn

#endif // PQ_DIALECT_NN_TRANSFORMS_LEVELS_H

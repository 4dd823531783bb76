//===- DotProduct.h - An instruction that multiplies and adds -------------===//

#ifndef PQ_CODEGEN_TARGET_DOTPRODUCT_H
#define PQ_CODEGEN_TARGET_DOTPRODUCT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/MathExtras.h"

#include <climits>
#include <cstdint>
#include <optional>

namespace pq::codegen {

/// An integer or a float.
struct ScalarType {
  int64_t bits;
  bool isFloat = false;
  bool isUnsigned = false;

  int64_t getBytes() const { return bits / CHAR_BIT; }
  /// Of an integer of up to 32 bits.
  int64_t getMin() const { return isUnsigned ? 0 : llvm::minIntN(bits); }
  int64_t getMax() const { return getMin() + (int64_t{1} << bits) - 1; }
  bool operator==(const ScalarType &) const = default;
};

/// The most that a tile of sums may take.
struct TileLimits {
  /// The sums in a register, or in a group of registers that is used as one.
  int64_t lanes;
  /// The registers in a row, and in the tile.
  int64_t rowRegisters;
  int64_t registers;
  /// The rows, where each takes an address register of its own.
  int64_t scatteredRows = 8;
  /// The registers of a layer that has just one row, if they are more.
  int64_t loneRowRegisters = 0;
};

/// One row of a machine's table in Target.cpp. A layer takes the cheapest row
/// that admits it. By default a row multiplies int16 and sums in int32.
struct DotProduct {
  /// The code that RegisterTile emits for one step.
  enum class Form : uint8_t {
    /// `fma(input, weight, sum)`.
    Fma,
    /// `sum + widen(input) * widen(weight)`. LLVM picks the instruction.
    Widening,
    /// `sum + intrinsic(inputs, weights)`, with `depth` products in each lane.
    LaneDot,
    /// `intrinsic(sum, weights, inputs)`, likewise. Unsigned inputs come
    /// before the weights.
    LaneDotAdd,
    /// `intrinsic(sums, inputs, weights)`, with `depth` inputs of two rows and
    /// weights of two columns, and so four sums.
    MatrixAdd,
    /// `intrinsic(inputs, weights, sum)`, on three scalar words. A word of
    /// four bytes is first spread into its even and its odd ones.
    WordDotAdd,
    /// `intrinsic(0, 0, 0, sum, inputs, weights)`: a whole register of widened
    /// products, added to a scalar.
    Reduction,
  };

  /// Unique among the machine's rows.
  llvm::StringRef name;
  Form form;
  llvm::StringRef intrinsic = {};
  ScalarType input = {16};
  ScalarType weight = {16};
  ScalarType sum = {32};
  /// The products that one step of a dense layer adds to each sum.
  int64_t depth = 1;
  /// Absent if the row does not serve such layers.
  std::optional<TileLimits> denseTile = std::nullopt;
  std::optional<TileLimits> depthwiseTile = std::nullopt;
  /// Whether each step's inputs must start at a multiple of `depth`.
  bool needsAlignedSteps = false;
  /// Whether it is of int16, on a machine with room for Winograd's transforms.
  bool suitsWinograd = false;
  /// The time of a multiply-add within a whole layer, decoding included. The
  /// unit is that time for the same machine's best int16 row.
  double cost = 1;
  /// In the same unit, what each element of a tensor adds if it is too wide for
  /// counts, and so goes through this row.
  double elementCost = 0;

  /// Whether the operands are whole counts of minpos, summed in one integer.
  bool sumsCounts() const { return !sum.isFloat && !sumsLimbs(); }
  /// Whether they are the limbs of wider numbers, summed in a software quire.
  bool sumsLimbs() const { return sum == ScalarType{64}; }
  /// Whether it is quick only because its weights are stored as their counts.
  bool widensWeights() const { return weight.bits < input.bits; }
  /// What is added to each weight, if they have no sign.
  int64_t getWeightZeroPoint() const {
    return weight.isUnsigned ? int64_t{1} << (weight.bits - 1) : 0;
  }
  /// Whether it loads whole words, which must be aligned and decoded.
  bool takesWords() const { return form == Form::WordDotAdd; }
  bool pairsRows() const { return form == Form::MatrixAdd; }
  bool isLaneDot() const {
    return form == Form::LaneDot || form == Form::LaneDotAdd;
  }
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_TARGET_DOTPRODUCT_H

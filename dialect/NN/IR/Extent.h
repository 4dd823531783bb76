//===- Extent.h - The length of an axis, which may vary -------------------===//
//
// An extent is a polynomial in the sizes that a caller gives at run time, in
// quotients by constants, and in minima. It is kept in a normal form, so that
// two ways to compute a length, such as 4 * n / 2 and n + n, compare equal.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_DIALECT_NN_IR_EXTENT_H
#define PQ_DIALECT_NN_IR_EXTENT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace pq {

class Extent {
public:
  struct Factor;
  struct Term {
    int64_t coefficient;
    /// In order of their texts.
    std::vector<std::shared_ptr<const Factor>> factors;
  };

  Extent(int64_t value = 0) : constant(value), low(value), high(value) {}
  /// The run-time size with this number. `least` may depend on other sizes.
  static Extent ofSize(int64_t number, const Extent &least, int64_t most);
  /// Reads what `str` writes with no names.
  static std::optional<Extent> parse(llvm::StringRef text);

  bool isFixed() const { return !terms; }
  /// No size in range gives a value outside these.
  int64_t min() const { return low; }
  int64_t max() const { return high; }
  /// The number of the size that this is, if it is just one.
  std::optional<int64_t> getSizeNumber() const;
  /// The numbers of all the sizes that it depends on, in ascending order.
  llvm::SmallVector<int64_t> listSizes() const;
  int64_t getConstant() const { return constant; }
  llvm::ArrayRef<Term> getTerms() const;

  friend Extent operator+(const Extent &left, const Extent &right);
  friend Extent operator*(const Extent &left, const Extent &right);
  friend Extent operator-(const Extent &left, const Extent &right) {
    return left + right * -1;
  }
  friend bool operator==(const Extent &left, const Extent &right);
  friend Extent minimum(const Extent &left, const Extent &right);
  friend Extent maximum(const Extent &left, const Extent &right);
  /// Each takes a positive divisor.
  Extent floorDiv(int64_t divisor) const;
  Extent ceilDiv(int64_t divisor) const {
    return (*this + (divisor - 1)).floorDiv(divisor);
  }
  /// Nothing unless this is `divisor` times another extent.
  std::optional<Extent> divideExactly(const Extent &divisor) const;

  int64_t evaluate(llvm::ArrayRef<int64_t> sizes) const;
  Extent substitute(llvm::ArrayRef<Extent> sizes) const;
  /// As "2 * ((s0[1..64] + 1) / 2)", or with `names` in place of the sizes.
  std::string str(llvm::ArrayRef<std::string> names = {}) const;

private:
  static Extent ofFactor(Factor factor);
  static Extent ofTerms(int64_t constant, std::vector<Term> terms);
  void findBounds();

  int64_t constant;
  int64_t low;
  int64_t high;
  std::shared_ptr<const std::vector<Term>> terms;
};

struct Extent::Factor {
  enum class Kind : uint8_t { Size, Quotient, Minimum };

  std::string str(llvm::ArrayRef<std::string> names = {}) const;

  Kind kind;
  /// A size's number, or a divisor.
  int64_t number = 0;
  /// A size's bounds, a dividend, or the two of a minimum.
  Extent left = {};
  Extent right = {};
  int64_t min = 0;
  int64_t max = 0;
  /// Equal factors have the same.
  std::string text = {};
};

llvm::raw_ostream &operator<<(llvm::raw_ostream &os, const Extent &extent);

Extent minimum(const Extent &left, const Extent &right);
Extent maximum(const Extent &left, const Extent &right);

/// One for each axis of a tensor.
class Extents : public llvm::SmallVector<Extent, 4> {
public:
  using SmallVector::SmallVector;
  Extents(llvm::ArrayRef<Extent> extents) : SmallVector(extents) {}
  Extents(llvm::ArrayRef<int64_t> shape)
      : SmallVector(shape.begin(), shape.end()) {}
  Extents(const llvm::SmallVector<int64_t> &shape)
      : SmallVector(shape.begin(), shape.end()) {}
};

// NOLINTNEXTLINE(readability-identifier-naming): LLVM names it.
llvm::hash_code hash_value(const Extents &extents);

bool areFixed(llvm::ArrayRef<Extent> extents);
Extent multiplyAll(llvm::ArrayRef<Extent> extents);
/// The shape that has room for the extents at any sizes.
llvm::SmallVector<int64_t> getBounds(llvm::ArrayRef<Extent> extents);
/// Merges each fixed axis into the one before it. The first of the result is
/// fixed, and all the others vary.
Extents mergeFixedAxes(llvm::ArrayRef<Extent> extents);
/// With commas between them.
std::string formatExtents(llvm::ArrayRef<Extent> extents,
                          llvm::ArrayRef<std::string> names = {});
std::optional<Extents> parseExtents(llvm::StringRef text);

} // namespace pq

#endif // PQ_DIALECT_NN_IR_EXTENT_H

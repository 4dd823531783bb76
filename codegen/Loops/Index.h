//===- Index.h - Symbolic positions in a tensor ---------------------------===//
//
// An index is a linear form over loop counters, the lane number and quotients.
// A remainder is written as `x - d * (x / d)`, so splitting an index into axes
// and joining them again cancels, and a contiguous access shows as one.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_LOOPS_INDEX_H
#define PQ_CODEGEN_LOOPS_INDEX_H

#include "mlir/IR/Value.h"

#include <deque>
#include <map>

namespace pq::codegen {

struct Atom;

class Index {
public:
  struct Term {
    const Atom *atom;
    int64_t coefficient;
  };
  /// Equal for indices of the same form.
  using Key = llvm::SmallVector<int64_t>;

  Index(int64_t constant = 0)
      : constant(constant), low(constant), high(constant) {}
  explicit Index(Term term);

  int64_t getConstant() const { return constant; }
  llvm::ArrayRef<Term> getTerms() const { return terms; }
  bool isConstant() const { return terms.empty(); }
  Key getKey() const;

  /// How many positions this stands for; 1 if all lanes agree.
  int64_t getLanes() const;
  /// How far apart neighbouring lanes are, if that is a constant.
  std::optional<int64_t> getLaneStride() const;

  int64_t min() const { return low; }
  int64_t max() const { return high; }
  /// The same index, known to lie in [0, size) wherever it is used.
  Index within(int64_t size) const;

  Index operator+(const Index &other) const;
  Index operator-(const Index &other) const { return *this + other * -1; }
  Index operator*(int64_t factor) const;

private:
  llvm::SmallVector<Term, 4> terms;
  int64_t constant = 0;
  int64_t low = 0;
  int64_t high = 0;
};

using Indices = llvm::SmallVector<Index, 4>;
/// A position in a tensor: an index for each axis.
using At = llvm::ArrayRef<Index>;

/// How far some loops go. Each count's `max` is its bound.
class Domain : public Indices {
public:
  Domain() = default;
  Domain(std::initializer_list<Index> counts) : Indices(counts) {}
  Domain(At counts) : Indices(counts) {}
  Domain(const Index &count) : Indices{count} {}
  Domain(int64_t count) : Indices{count} {}
  Domain(llvm::ArrayRef<int64_t> counts)
      : Indices(counts.begin(), counts.end()) {}
  Domain(const llvm::SmallVector<int64_t> &counts)
      : Indices(counts.begin(), counts.end()) {}

  llvm::SmallVector<int64_t> getBounds() const;
  bool isFixed() const;
};

struct Atom {
  enum class Kind : uint8_t { LaneNumber, Variable, Quotient };

  Kind kind;
  int64_t id = 0;
  int64_t min = 0;
  int64_t max = 0;
  int64_t lanes = 1;
  /// Of a variable.
  mlir::Value value = {};
  /// Of a quotient; never negative.
  Index dividend = {};
  int64_t divisor = 1;
};

/// The row-major offset of `indices`. An axis of size 1 is broadcast.
Index linearize(llvm::ArrayRef<Index> indices, llvm::ArrayRef<int64_t> shape);

/// The most lanes that any of `indices` has.
int64_t countLanes(llvm::ArrayRef<Index> indices);

/// Owns the atoms of one kernel.
class IndexPool {
public:
  /// 0, 1, ... across `lanes` lanes.
  Index getLaneNumber(int64_t lanes);
  /// An integer, or a vector of them, that lies in [0, size).
  Index getVariable(mlir::Value value, int64_t size);
  Index floorDiv(const Index &dividend, int64_t divisor);
  Index ceilDiv(const Index &dividend, int64_t divisor) {
    return floorDiv(dividend + (divisor - 1), divisor);
  }
  Indices delinearize(const Index &offset, llvm::ArrayRef<int64_t> shape);

private:
  Index intern(Atom atom, Index::Key key);
  Index divideRemainder(const Index &dividend, int64_t divisor);

  std::deque<Atom> atoms;
  std::map<Index::Key, const Atom *> interned;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_INDEX_H

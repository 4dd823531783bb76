//===- Index.cpp - Symbolic positions in a tensor -------------------------===//

#include "codegen/Loops/Index.h"

#include "mlir/IR/BuiltinTypes.h"

#include <numeric>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using llvm::divideFloorSigned;

Index::Index(Term term) : terms({term}) {
  low = term.atom->min * term.coefficient;
  high = term.atom->max * term.coefficient;
  if (low > high)
    std::swap(low, high);
}

Index::Key Index::getKey() const {
  Key key = {constant};
  for (Term term : terms)
    key.append({term.atom->id, term.coefficient});
  return key;
}

int64_t Index::getLanes() const {
  int64_t lanes = 1;
  for (Term term : terms)
    lanes = std::max(lanes, term.atom->lanes);
  return lanes;
}

std::optional<int64_t> Index::getLaneStride() const {
  int64_t stride = 0;
  for (Term term : terms) {
    if (term.atom->kind == Atom::Kind::LaneNumber)
      stride = term.coefficient;
    else if (term.atom->lanes > 1)
      return std::nullopt;
  }
  return stride;
}

Index Index::within(int64_t size) const {
  if (size == 1)
    return 0;
  Index bounded = *this;
  bounded.low = std::clamp<int64_t>(low, 0, size - 1);
  bounded.high = std::clamp<int64_t>(high, 0, size - 1);
  return bounded;
}

Index Index::operator+(const Index &other) const {
  Index sum = *this;
  sum.constant += other.constant;
  for (Term term : other.terms) {
    auto *place = llvm::partition_point(
        sum.terms, [&](Term own) { return own.atom->id < term.atom->id; });
    if (place == sum.terms.end() || place->atom != term.atom) {
      sum.terms.insert(place, term);
      continue;
    }
    place->coefficient += term.coefficient;
    if (place->coefficient == 0)
      sum.terms.erase(place);
  }

  // Terms that cancelled may leave tighter bounds than the operands had.
  sum.low = sum.high = sum.constant;
  for (Term term : sum.terms) {
    Index alone(term);
    sum.low += alone.low;
    sum.high += alone.high;
  }
  if (!sum.isConstant()) {
    sum.low = std::max(sum.low, low + other.low);
    sum.high = std::min(sum.high, high + other.high);
  }
  return sum;
}

Index Index::operator*(int64_t factor) const {
  if (factor == 0)
    return 0;
  Index product = *this;
  product.constant *= factor;
  for (Term &term : product.terms)
    term.coefficient *= factor;
  product.low = std::min(low * factor, high * factor);
  product.high = std::max(low * factor, high * factor);
  return product;
}

SmallVector<int64_t> Domain::getBounds() const {
  return llvm::map_to_vector(*this, std::mem_fn(&Index::max));
}

bool Domain::isFixed() const {
  return llvm::all_of(*this, std::mem_fn(&Index::isConstant));
}

Index codegen::linearize(ArrayRef<Index> indices, ArrayRef<int64_t> shape) {
  Index offset;
  for (auto [index, size] : llvm::zip_equal(indices, shape))
    if (size != 1)
      offset = offset * size + index;
  return offset;
}

int64_t codegen::countLanes(ArrayRef<Index> indices) {
  int64_t lanes = 1;
  for (const Index &index : indices)
    lanes = std::max(lanes, index.getLanes());
  return lanes;
}

Index IndexPool::intern(Atom atom, Index::Key key) {
  if (atom.min == atom.max)
    return atom.min;
  key.push_back(static_cast<int64_t>(atom.kind));
  const Atom *&known = interned[key];
  if (!known) {
    atom.id = std::ssize(atoms);
    known = &atoms.emplace_back(std::move(atom));
  }
  return Index({known, 1});
}

Index IndexPool::getLaneNumber(int64_t lanes) {
  return intern(
      {.kind = Atom::Kind::LaneNumber, .max = lanes - 1, .lanes = lanes},
      {lanes});
}

Index IndexPool::getVariable(Value value, int64_t size) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return intern({.kind = Atom::Kind::Variable,
                 .max = size - 1,
                 .lanes = vector ? vector.getNumElements() : 1,
                 .value = value},
                {std::ssize(atoms)});
}

/// Divides a non-negative form none of whose terms `divisor` divides.
Index IndexPool::divideRemainder(const Index &dividend, int64_t divisor) {
  if (dividend.max() < divisor)
    return 0;

  // If the large terms share a factor with the divisor and the small ones stay
  // under it, the small ones, such as the lane number, cannot matter.
  SmallVector<Index::Term> terms(dividend.getTerms());
  llvm::sort(terms, [](Index::Term left, Index::Term right) {
    return std::pair(-std::abs(left.coefficient), left.atom->id) <
           std::pair(-std::abs(right.coefficient), right.atom->id);
  });
  int64_t factor = divisor;
  Index small = dividend;
  for (auto [count, term] : llvm::enumerate(terms)) {
    factor = std::gcd(factor, term.coefficient);
    small = small - Index(term);
    int64_t carry = divideFloorSigned(small.min(), factor);
    if (factor == 1 || carry != divideFloorSigned(small.max(), factor))
      continue;
    Index reduced = carry;
    for (Index::Term large : ArrayRef(terms).take_front(count + 1))
      reduced = reduced + Index({large.atom, large.coefficient / factor});
    return floorDiv(reduced, divisor / factor);
  }

  const Atom *first = terms.front().atom;
  if (terms.size() == 1 && terms.front().coefficient == 1 &&
      first->kind == Atom::Kind::Quotient)
    return floorDiv(first->dividend + dividend.getConstant() * first->divisor,
                    first->divisor * divisor);

  Index::Key key = dividend.getKey();
  key.push_back(divisor);
  return intern({.kind = Atom::Kind::Quotient,
                 .max = dividend.max() / divisor,
                 .lanes = dividend.getLanes(),
                 .dividend = dividend,
                 .divisor = divisor},
                key);
}

Index IndexPool::floorDiv(const Index &dividend, int64_t divisor) {
  if (divisor == 1)
    return dividend;
  int64_t lowest = divideFloorSigned(dividend.min(), divisor);
  if (lowest == divideFloorSigned(dividend.max(), divisor))
    return lowest;

  // `rest` is rebuilt from its terms, so its bounds hold in every branch and
  // may be kept in an atom.
  Index whole;
  Index rest = dividend.getConstant();
  for (Index::Term term : dividend.getTerms()) {
    if (term.coefficient % divisor == 0)
      whole = whole + Index({term.atom, term.coefficient / divisor});
    else
      rest = rest + Index(term);
  }
  int64_t shift = divideFloorSigned(rest.min(), divisor);
  return whole + shift + divideRemainder(rest - shift * divisor, divisor);
}

Indices IndexPool::delinearize(const Index &offset, ArrayRef<int64_t> shape) {
  Indices indices;
  int64_t stride = ShapedType::getNumElements(shape);
  Index outer;
  for (int64_t size : shape) {
    if (size == 1) {
      indices.emplace_back();
      continue;
    }
    stride /= size;
    Index quotient = floorDiv(offset, stride);
    indices.push_back((quotient - outer * size).within(size));
    outer = quotient;
  }
  return indices;
}
